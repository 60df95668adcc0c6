// bmg
// Symbols and relocations follow an edit by the labels, and by the offsets in the comments. Leave those where they are.
L0:
(W)     mov (16|M0)              r127.0<1>:ud      0x0:ud                                               // 0x0
(W)     and (1|M0)               r127.2<1>:ud      r0.0<0;1,0>:ud    0xFFFFFFC0:ud                      // 0x10
(W)     and (1|M0)               r127.0<1>:uw      r0.4<0;1,0>:uw    0xFF:uw                            // 0x20
(W)     add (1|M0)               r127.2<1>:ud      r127.2<0;1,0>:ud  0x20:ud           {I@2}            // 0x30
(W)     add (1|M0)               r127.2<1>:ud      r127.2<0;1,0>:ud  0x0:ud            {I@1}            // 0x40, relocated
(W)     mad (1|M0)               r127.0<1>:ud      r127.2<0;0>:ud    r127.0<0;0>:uw    0x40:uw           {I@1} // 0x50
(W)     mov (8|M0)               r2.0<1>:ud        r1.0<1;1,0>:ud                                       // 0x60
(W)     send.ugm (1|M0)          r1                r127              null:0            0xFF000000        0x6219D500        {A@1,$0} // 0x70; wr:1+0, rd:1; load.ugm.d32x16t.a32.bti[255]
L128:
(W)     and (1|M0)               r127.0<1>:ud      r0.0<0;1,0>:ud    0xFFFFFFC0:ud     {$0.src}         // 0x80
(W)     add (1|M0)               r127.0<1>:ud      r127.0<0;1,0>:ud  0x0:ud            {I@1}            // 0x90, relocated
(W)     send.ugm (1|M0)          r3                r127              null:0            0xFF000000        0x6219C500        {I@1,$1} // 0xa0; wr:1+0, rd:1; load.ugm.d32x8t.a32.bti[255]
L176:
(W)     mov (16|M0)              r4.0<1>:ud        r0.0<1;1,0>:ud                                       // 0xb0
(W)     or (1|M0)                cr0.0<1>:ud       cr0.0<0;1,0>:ud   0x400004C0:ud     {A@1}            // 0xc0
(W)     cmp (32|M0) (gt)f2.0     null<1>:d         r3.0<0;1,0>:d     0:w               {A@1,$1.dst}     // 0xd0
(W&f2.0) jmpi                    L272                                                                   // 0xe0
(W)     mov (1|M0)               r3.5<1>:d         0:w                                                  // 0xf0
(W)     jmpi                     L544                                                                   // 0x100
L272:
(W)     mov (2|M0)               r3.4<1>:d         0:w               {Compacted}                        // 0x110
L280:
(W)     shl (1|M0)               r2.4<1>:q         r3.4<0;1,0>:ud    2:w               {I@1}            // 0x118
(W)     mov (1|M0)               r2.26<1>:hf       0x3:hf                                               // 0x128
(W)     add (1|M0)               r6.0<1>:q         r2.4<0;1,0>:q     r2.3<0;1,0>:q     {Compacted,I@1}  // 0x138
(W)     mov (1|M0)               r2.27<1>:hf       0x4:hf                                               // 0x140
(W)     send.ugm (1|M0)          r5                r6                null:0            0x0               0x02108580        {I@1,$2} // 0x150; wr:1+0, rd:1; load.ugm.d32x1t.a64
(W)     add (1|M0)               r3.4<1>:d         r3.4<0;1,0>:d     1:w                                // 0x160
(W)     and (1|M0) (eq)f0.0      r2.3<1>:d         r5.0<0;1,0>:d     3:w               {$2.dst}         // 0x170
(W)     cmp (1|M0) (eq)f3.0      null<1>:d         r2.3<0;1,0>:d     2:w               {I@1}            // 0x180
(W)     cmp (1|M0) (lt)f1.0      null<1>:ud        r2.3<0;1,0>:ud    0x2:uw                             // 0x190
(W&f0.0) sel (1|M0)              r2.20<1>:w        r2.26<0;1,0>:w    1:w               {F@2}            // 0x1a0
(W)     cmp (32|M0) (lt)f0.0     null<1>:d         r3.4<0;1,0>:d     r3.0<0;1,0>:d                      // 0x1b0
(W&f3.0) sel (1|M0)              r2.21<1>:w        r2.27<0;1,0>:w    1:w               {F@1}            // 0x1c0
(W&f1.0) sel (1|M0)              r2.22<1>:w        r2.20<0;1,0>:w    r2.21<0;1,0>:w    {I@1}            // 0x1d0
(W)     mov (1|M0)               r2.46<2>:b        r2.22<0;1,0>:w    {I@1}                              // 0x1e0
(W)     mov (1|M0)               r2.12<1>:d        r2.46<0;1,0>:ub   {I@1}                              // 0x1f0
(W)     add (1|M0)               r3.5<1>:d         r3.5<0;1,0>:d     r2.12<0;1,0>:d    {I@1}            // 0x200
(W&f0.0) jmpi                    L280                                                                   // 0x210
L544:
        shl (32|M0)              r7.0<1>:d         r1.0<1;1,0>:uw    2:w               {$0.dst}         // 0x220
        mov (32|M0)              r9.0<1>:d         r3.5<0;1,0>:d     {I@3}                              // 0x230
        send.slm (32|M0)         null              r7                r9:2              0x0               0x04000504        {I@1,$3} // 0x240; wr:2+2, rd:0; store.slm.d32.a32
(W)     send.slm (1|M0)          r11               r4                null:0            0x0               0x0210001F        {$4} // 0x250; wr:1+0, rd:1; fence.slm
(W)     mov (1|M0)               r12.2<1>:f        3.58732e-43:f                                        // 0x260
(W)     mov (2|M0)               r12.10<1>:ub      r4.11<0;1,0>:ub   {F@1}                              // 0x270
(W)     mov (8|M0)               null<1>:ud        r11.0<1;1,0>:ud   {Compacted,$4.dst}                 // 0x280
(W)     send.gtwy (1|M0)         null              r12               null:0            0x0               0x02000004        {I@2,$5} // 0x288; wr:1+0, rd:0; signal the barrier
(W)     sync.bar                 0x0                                                                    // 0x298
        add (32|M0)              r13.0<1>:d        -r7.0<1;1,0>:d    252:w             {Compacted}      // 0x2a8
        send.slm (32|M0)         r15               r13               null:0            0x0               0x04200500        {I@1,$6} // 0x2b0; wr:2+0, rd:2; load.slm.d32.a32
(W)     shl (1|M0)               r2.7<1>:q         r4.1<0;1,0>:ud    6:w                                // 0x2c0
        mov (16|M0)              r21.0<4>:uw       r1.0<1;1,0>:uw                                       // 0x2d0
        mov (16|M16)             r23.0<4>:uw       r1.16<1;1,0>:uw                                      // 0x2e0
        add (16|M0)              r25.0<1>:q        r2.7<0;1,0>:q     r21.0<4;1,0>:uw   {I@2}            // 0x2f0
        add (16|M16)             r27.0<1>:q        r2.7<0;1,0>:q     r23.0<4;1,0>:uw   {I@2}            // 0x300
        add (16|M0)              r29.0<1>:q        r25.0<1;1,0>:q    r2.0<0;1,0>:ud    {I@2}            // 0x310
        add (16|M16)             r31.0<1>:q        r27.0<1;1,0>:q    r2.0<0;1,0>:ud    {I@2}            // 0x320
        shl (16|M0)              r33.0<1>:q        r29.0<1;1,0>:q    2:w               {Compacted,I@2}  // 0x330
        shl (16|M16)             r35.0<1>:q        r31.0<1;1,0>:q    2:w               {Compacted,I@2}  // 0x338
        add (16|M0)              r17.0<1>:q        r33.0<1;1,0>:q    r2.2<0;1,0>:q     {Compacted,I@2}  // 0x340
        add (16|M16)             r19.0<1>:q        r35.0<1;1,0>:q    r2.2<0;1,0>:q     {Compacted,I@2}  // 0x348
        send.ugm (32|M0)         null              r17               r15:2             0x0               0x08000584        {I@1,$6} // 0x350; wr:4+2, rd:0; store.ugm.d32.a64
(W)     mov (16|M0)              r127.0<1>:ud      r4.0<1;1,0>:ud                                       // 0x360
(W)     send.gtwy (1|M0)         null              r127              null:0            0x0               0x02000010        {EOT,I@1,$7} // 0x370; wr:1+0, rd:0; end of thread
(W)     mov (16|M0)              null<1>:ud        0xEBD254FA:ud                                        // 0x380
(W)     mov (16|M0)              null<1>:ud        0xB81072:ud                                          // 0x390
(W)     mov (16|M0)              null<1>:ud        0x0:ud                                               // 0x3a0
(W)     mov (16|M0)              null<1>:ud        0x1:ud                                               // 0x3b0
L960:
        illegal                                                                                         // 0x3c0
        illegal                                                                                         // 0x3d0
        illegal                                                                                         // 0x3e0
        illegal                                                                                         // 0x3f0
        illegal                                                                                         // 0x400
        illegal                                                                                         // 0x410
        illegal                                                                                         // 0x420
        illegal                                                                                         // 0x430
