L0:
(W)     mov (8|M0)               r3.0<1>:ud    r0.0<1;1,0>:ud                  
(W)     or (1|M0)                cr0.0<1>:ud   cr0.0<0;1,0>:ud   0x4C0:uw              {Switch}
(W)     cmp (16|M0)   (gt)f0.0   null<1>:d     r8.4<0;1,0>:d     0:w              
(W)     cmp (16|M16)  (gt)f0.0   null<1>:d     r8.4<0;1,0>:d     0:w              
(W&f0.0) jmpi                                L112                                
L80:
(W)     mov (1|M0)               r5.5<1>:d     0:w                              
(W)     jmpi                                 L368                                
L112:
(W)     mov (2|M0)               r5.4<1>:d     0:w                              
L128:
(W)     shl (1|M0)               r4.0<1>:d     r5.4<0;1,0>:d     2:w              
(W)     mov (1|M0)               r4.7<1>:w     3:w                              
(W)     mov (1|M0)               r4.10<1>:w    4:w                              
(W)     add (1|M0)               r5.4<1>:d     r5.4<0;1,0>:d     1:w              
(W)     send (1|M0)              r5       r4      0xA            0x02110801           // wr:1+0, rd:1; hdc.dc0; byte gathering read 32b
(W)     cmp (16|M16)  (lt)f0.0   null<1>:d     r5.4<0;1,0>:d     r8.4<0;1,0>:d   
(W)     and (1|M0)    (eq)f1.0   r4.1<1>:d     r5.0<0;1,0>:d     3:w              
(W)     cmp (1|M0)    (eq)f0.0   null<1>:d     r4.1<0;1,0>:d     2:w              
(W&f1.0) sel (1|M0)              r4.8<2>:b     r4.7<0;1,0>:w     1:w              
(W)     cmp (1|M0)    (lt)f1.0   null<1>:ud    r4.1<0;1,0>:ud    0x2:uw             
(W&f0.0) sel (1|M0)              r4.10<2>:b    r4.10<0;1,0>:w    1:w              
(W)     cmp (16|M0)   (lt)f0.0   null<1>:d     r5.4<0;1,0>:d     r8.4<0;1,0>:d   
(W&f1.0) sel (1|M0)              r4.12<2>:b    r4.8<0;1,0>:b     r4.10<0;1,0>:b  
(W)     add (1|M0)               r5.5<1>:d     r5.5<0;1,0>:d     r4.12<0;1,0>:ub 
(W&f0.0) jmpi                                L128                                
L368:
        mov (16|M0)              r9.0<1>:d     r1.0<16;16,1>:uw                
        mov (16|M16)             r11.0<1>:d    r2.0<16;16,1>:uw                
        mov (16|M0)              r17.0<1>:d    r5.5<0;1,0>:d                    {Compacted}
        mov (16|M16)             r19.0<1>:d    r5.5<0;1,0>:d                   
        shl (16|M0)              r13.0<1>:d    r9.0<8;8,1>:d     2:w              
        shl (16|M16)             r15.0<1>:d    r11.0<8;8,1>:d    2:w              
        sends (16|M0)            null:w   r13     r17     0x8C            0x04025EFE           // wr:2+2, rd:0; hdc.dc1; untyped surface write with x
        sends (16|M16)           null:w   r15     r19     0x8C            0x04025EFE           // wr:2+2, rd:0; hdc.dc1; untyped surface write with x
(W)     and (8|M0)               r6.0<1>:ud    r3.2<0;1,0>:ud    0x8F000000:ud             
(W)     mov (1|M0)               n0.0<1>:ud    0x0:ud                              {Switch}
(W)     send (1|M0)              null     r6      0x3            0x02000004           // wr:1+0, rd:0; gateway; signal barrier
(W)     wait                                 n0.0<0;1,0>:ud                  
        mul (16|M0)              r21.0<1>:d    r9.0<8;8,1>:d     -4:w              
        mul (16|M16)             r23.0<1>:d    r11.0<8;8,1>:d    -4:w              
(W)     shl (1|M0)               r4.4<1>:d     r3.1<0;1,0>:d     6:w              
(W)     mov (8|M0)               r127.0<1>:ud  r3.0<8;8,1>:ud                   {Compacted}
        add (16|M0)              r21.0<1>:d    r21.0<8;8,1>:d    252:w              
        add (16|M16)             r23.0<1>:d    r23.0<8;8,1>:d    252:w              
        add (16|M0)              r29.0<1>:d    r4.4<0;1,0>:d     r9.0<8;8,1>:d    {Compacted}
        add (16|M16)             r31.0<1>:d    r4.4<0;1,0>:d     r11.0<8;8,1>:d  
        send (16|M0)             r25:w    r21     0xC            0x04205EFE           // wr:2+0, rd:2; hdc.dc1; untyped surface read with x
        send (16|M16)            r27:w    r23     0xC            0x04205EFE           // wr:2+0, rd:2; hdc.dc1; untyped surface read with x
        add (16|M0)              r29.0<1>:d    r29.0<8;8,1>:d    r7.0<0;1,0>:d    {Compacted}
        add (16|M16)             r31.0<1>:d    r31.0<8;8,1>:d    r7.0<0;1,0>:d   
        shl (16|M0)              r29.0<1>:d    r29.0<8;8,1>:d    2:w              
        shl (16|M16)             r31.0<1>:d    r31.0<8;8,1>:d    2:w              
        sends (16|M0)            null:w   r29     r25     0x8C            0x04025E00           // wr:2+2, rd:0; hdc.dc1; untyped surface write with x
        sends (16|M16)           null:w   r31     r27     0x8C            0x04025E00           // wr:2+2, rd:0; hdc.dc1; untyped surface write with x
(W)     send (8|M0)              null     r127    0x27            0x02000010           {EOT} // wr:1+0, rd:0; spawner; end of thread
L800:
