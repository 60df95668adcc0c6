L0:
(W)     mov (8|M0)               r127.0<1>:ud  0x0:ud                             
(W)     and (1|M0)               r127.2<1>:ud  r0.0<0;1,0>:ud    0xFFFFFFC0:ud             
(W)     and (1|M0)               r127.0<1>:uw  r0.4<0;1,0>:uw    0xFF:uw             
(W)     add (1|M0)               r127.2<1>:ud  r127.2<0;1,0>:ud  0x20:uw              {I@2}
(W)     mad (1|M0)               r127.2<1>:ud  r127.2<0;0>:ud    r127.0<0;0>:uw    0xC0:uw              {I@1}
(W)     mov (8|M0)               r7.0<1>:ud    r1.0<1;1,0>:ud                  
(W)     send.dc0 (8|M0)          r1       r127    null:0  0x0            0x024844FD           {A@1,$0} // wr:1h+0, rd:4; oword aligned block read x8
(W)     add (1|M0)               r127.2<1>:ud  r127.2<0;1,0>:ud  0x80:uw              {$0.src}
(W)     send.dc0 (8|M0)          r5       r127    null:0  0x0            0x022843FD           {A@1,$1} // wr:1h+0, rd:2; oword aligned block read x4
        nop                    
        nop                    
        nop                    
(W)     mov (8|M0)               r127.0<1>:ud  0x0:ud                              {$1.src}
(W)     and (1|M0)               r127.2<1>:ud  r0.0<0;1,0>:ud    0xFFFFFFC0:ud             
(W)     send.dc0 (8|M0)          r8       r127    null:0  0x0            0x021842FD           {A@1,$2} // wr:1h+0, rd:1; oword aligned block read x2
(W)     mov (8|M0)               r3.0<1>:ud    r0.0<1;1,0>:ud                   {$0.dst}
(W)     or (1|M0)                cr0.0<1>:ud   cr0.0<0;1,0>:ud   0x4C0:uw              {A@1}
        sync.nop                             null                             {Compacted,A@1}
        sync.nop                             null                             {Compacted,$2.dst}
(W)     cmp (16|M0)   (gt)f0.0   null<1>:d     r8.4<0;1,0>:d     0:w               {A@1}
(W)     cmp (16|M16)  (gt)f0.0   null<1>:d     r8.4<0;1,0>:d     0:w              
(f0.0)  goto (32|M0)                         L368                  L368                
L336:
(W)     mov (1|M0)               r5.5<1>:d     0:w                               {$1.dst}
        goto (32|M0)                         L368                  L640                
L368:
        join (32|M0)                         L640                                
L384:
(W)     mov (2|M0)               r5.4<1>:d     0:w                               {$1.dst}
L400:
(W)     shl (1|M0)               r4.0<1>:d     r5.4<0;1,0>:d     2:w               {Compacted,I@1}
(W)     mov (1|M0)               r4.7<1>:hf    0x3:hf                             
(W)     send.ugm (1|M0)          r5       r4      null:0  0x1000000            0x62188500           {A@1,$3} // wr:1+0, rd:1; load.ugm.d32x1t.a32.ca.ca.bti[1]
(W)     mov (1|M0)               r4.10<1>:hf   0x4:hf                              {$3.src}
(W)     add (1|M0)               r5.4<1>:d     r5.4<0;1,0>:d     1:w               {$3.dst}
(W)     cmp (16|M16)  (lt)f0.0   null<1>:d     r5.4<0;1,0>:d     r8.4<0;1,0>:d    {I@1}
(W)     and (1|M0)    (eq)f1.0   r4.1<1>:d     r5.0<0;1,0>:d     3:w              
(W)     cmp (1|M0)    (eq)f0.0   null<1>:d     r4.1<0;1,0>:d     2:w               {Compacted,I@1}
(W&f1.0) sel (1|M0)              r4.8<2>:b     r4.7<0;1,0>:w     1:w              
(W)     cmp (1|M0)    (lt)f1.0   null<1>:ud    r4.1<0;1,0>:ud    0x2:uw             
(W&f0.0) sel (1|M0)              r4.10<2>:b    r4.10<0;1,0>:w    1:w               {F@1}
(W)     cmp (16|M0)   (lt)f0.0   null<1>:d     r5.4<0;1,0>:d     r8.4<0;1,0>:d   
(W)     mov (1|M0)               r4.11<1>:w    r4.10<0;1,0>:b                   {I@2}
(W&f1.0) sel (1|M0)              r4.12<2>:b    r4.8<0;1,0>:b     r4.11<0;1,0>:w   {I@1}
(W)     add (1|M0)               r5.5<1>:d     r4.12<0;1,0>:ub   r5.5<0;1,0>:d    {I@1}
(f0.0)  goto.b (32|M0)                       L640                  L400                
L640:
        join (32|M0)                         L656                                
L656:
        shl (16|M0)              r9.0<1>:d     r1.0<1;1,0>:uw    2:w              
        shl (16|M16)             r11.0<1>:d    r2.0<1;1,0>:uw    2:w              
        mov (16|M0)              r13.0<1>:d    r5.5<0;1,0>:d                    {I@5}
        mov (16|M16)             r15.0<1>:d    r5.5<0;1,0>:d                   
        send.slm (16|M0)         null     r9      r13:2   0x0            0x040E0504           {A@2,$4} // wr:2+2, rd:0; store.slm.d32.a32
        send.slm (16|M16)        null     r11     r15:2   0x0            0x040E0504           {A@1,$5} // wr:2+2, rd:0; store.slm.d32.a32
(W)     send.slm (1|M0)          r6       r3      null:0  0x0            0x0210011F           {$1} // wr:1+0, rd:1; fence.slm.none.group
(W)     mov (1|M0)               r17.2<1>:f    0.0:f                               {Compacted}
(W)     mov (2|M0)               r17.10<1>:ub  r3.11<0;1,0>:ub                  {F@1}
(W)     mov (8|M0)               null<1>:ud    r6.0<1;1,0>:ud                   {$1.dst}
(W)     send.gtwy (1|M0)         null     r17     null:0  0x0            0x02000004           {A@2,$6} // wr:1+0, rd:0; signal barrier
(W)     sync.bar                             null                            
        mul (16|M0)              r18.0<1>:d    r1.0<1;1,0>:uw    -4:w              
        mul (16|M16)             r20.0<1>:d    r2.0<1;1,0>:uw    -4:w              
        add (16|M0)              r18.0<1>:d    r18.0<1;1,0>:d    252:w               {Compacted,I@2}
        add (16|M16)             r20.0<1>:d    r20.0<1;1,0>:d    252:w               {Compacted,I@2}
        send.slm (16|M0)         r22      r18     null:0  0x0            0x04280500           {A@2,$7} // wr:2+0, rd:2; load.slm.d32.a32
        send.slm (16|M16)        r24      r20     null:0  0x0            0x04280500           {A@1,$8} // wr:2+0, rd:2; load.slm.d32.a32
(W)     shl (1|M0)               r4.4<1>:d     r3.1<0;1,0>:d     6:w              
(W)     mov (8|M0)               r127.0<1>:f   r3.0<1;1,0>:f                    {Compacted}
        add3 (16|M0)             r26.0<1>:d    r4.4<0;0>:d       r1.0<1;0>:uw      r7.0<0>:d        {I@1}
        add3 (16|M16)            r28.0<1>:d    r4.4<0;0>:d       r2.0<1;0>:uw      r7.0<0>:d       
        shl (16|M0)              r26.0<1>:d    r26.0<1;1,0>:d    2:w               {Compacted,I@2}
        shl (16|M16)             r28.0<1>:d    r28.0<1;1,0>:d    2:w               {Compacted,I@2}
        send.ugm (16|M0)         null     r26     r22:2   0x0            0x640E0504           {A@2,$7} // wr:2+2, rd:0; store.ugm.d32.a32.wb.wb.bti[0]
        send.ugm (16|M16)        null     r28     r24:2   0x0            0x640E0504           {A@1,$8} // wr:2+2, rd:0; store.ugm.d32.a32.wb.wb.bti[0]
(W)     send.gtwy (8|M0)         null     r127    null:0  0x0            0x02000010           {EOT,A@1} // wr:1+0, rd:0; end of thread
L1040:
        nop                    
        illegal                
        illegal                
        illegal                
        illegal                
        illegal                
        illegal                
        illegal                
        illegal                
        illegal                
        illegal                
