// xe-lp
// Symbols and relocations follow an edit by the labels, and by the offsets in the comments. Leave those where they are.
L0:
(W)     mov (8|M0)               r3.0<1>:ud        r0.0<1;1,0>:ud                                       // 0x0
(W)     or (1|M0)                cr0.0<1>:ud       cr0.0<0;1,0>:ud   0x4C0:uw          {@1}             // 0x10
(W)     cmp (16|M0) (gt)f0.0     null<1>:d         r8.4<0;1,0>:d     0:w               {@1}             // 0x20
(W)     cmp (16|M16) (gt)f0.0    null<1>:d         r8.4<0;1,0>:d     0:w                                // 0x30
(W)     csel (4|M0) (eq)f0.0     r0.0<1>:w         r0.0<4;1>:w       r0.0<4;1>:w       r0.0<1>:w        // 0x40
(~f0.0) if (32|M0)               L120              L384                                                 // 0x50
(W)     mov (1|M0)               r5.5<1>:f         0.0:f             {Compacted}                        // 0x60
        else (32|M0)             L384              L384                                                 // 0x68
L120:
(W)     mov (2|M0)               r5.4<1>:f         0.0:f             {Compacted}                        // 0x78
L128:
(W)     shl (1|M0)               r4.0<1>:d         r5.4<0;1,0>:d     2:w               {Compacted,@1}   // 0x80
(W)     mov (1|M0)               r4.7<1>:hf        0x3:hf                                               // 0x88
(W)     send.dc0 (1|M0)          r5                r4                null              0x0               0x02110801        {@1,$0} // 0x98; wr:1+0, rd:1; byte gather of surface 1
(W)     mov (1|M0)               r4.10<1>:hf       0x4:hf            {$0.src}                           // 0xa8
(W)     add (1|M0)               r5.4<1>:d         r5.4<0;1,0>:d     1:w               {$0.dst}         // 0xb8
(W)     cmp (16|M16) (lt)f0.0    null<1>:d         r5.4<0;1,0>:d     r8.4<0;1,0>:d     {@1}             // 0xc8
(W)     and (1|M0) (eq)f1.0      r4.1<1>:d         r5.0<0;1,0>:d     3:w                                // 0xd8
(W)     cmp (1|M0) (eq)f0.0      null<1>:d         r4.1<0;1,0>:d     2:w               {Compacted,@1}   // 0xe8
(W&f1.0) sel (1|M0)              r4.8<2>:b         r4.7<0;1,0>:w     1:w                                // 0xf0
(W)     cmp (1|M0) (lt)f1.0      null<1>:ud        r4.1<0;1,0>:ud    0x2:uw                             // 0x100
(W&f0.0) sel (1|M0)              r4.10<2>:b        r4.10<0;1,0>:w    1:w               {@7}             // 0x110
(W)     cmp (16|M0) (lt)f0.0     null<1>:d         r5.4<0;1,0>:d     r8.4<0;1,0>:d                      // 0x120
(W)     mov (1|M0)               r4.11<1>:w        r4.10<0;1,0>:b    {@2}                               // 0x130
(W&f1.0) sel (1|M0)              r4.12<2>:b        r4.8<0;1,0>:b     r4.11<0;1,0>:w    {@1}             // 0x140
(W)     add (1|M0)               r5.5<1>:d         r4.12<0;1,0>:ub   r5.5<0;1,0>:d     {@1}             // 0x150
(W)     csel (4|M0) (eq)f0.0     r0.0<1>:w         r0.0<4;1>:w       r0.0<4;1>:w       r0.0<1>:w        // 0x160
(f0.0)  while (32|M0)            L128                                                                   // 0x170
L384:
        endif (32|M0)            L400                                                                   // 0x180
L400:
        shl (16|M0)              r9.0<1>:d         r1.0<16;16,1>:uw  2:w                                // 0x190
        shl (16|M16)             r11.0<1>:d        r2.0<16;16,1>:uw  2:w                                // 0x1a0
        mov (16|M0)              r13.0<1>:f        r5.5<0;1,0>:f     {Compacted,@6}                     // 0x1b0
        mov (16|M16)             r15.0<1>:f        r5.5<0;1,0>:f     {Compacted}                        // 0x1b8
        send.dc1 (16|M0)         null              r9                r13               0x80              0x04025EFE        {@2,$1} // 0x1c0; wr:2+2, rd:0; untyped write in local memory
        send.dc1 (16|M16)        null              r11               r15               0x80              0x04025EFE        {@1,$2} // 0x1d0; wr:2+2, rd:0; untyped write in local memory
(W)     send.dc0 (8|M0)          r6                r3                null              0x0               0x0219E0FE        {$3} // 0x1e0; wr:1+0, rd:1; fence in local memory
(W)     and (8|M0)               r17.0<1>:ud       r3.2<0;1,0>:ud    0x7F000000:ud                      // 0x1f0
(W)     mov (8|M0)               null<1>:ud        r6.0<8;8,1>:ud    {$3.dst}                           // 0x200
(W)     send.gtwy (1|M0)         null              r17               null              0x0               0x02000004        {@2,$4} // 0x210; wr:1+0, rd:0; signal the barrier
(W)     sync.bar                 null                                                                   // 0x220
        mul (16|M0)              r18.0<1>:d        r1.0<16;16,1>:uw  -4:w                               // 0x230
        mul (16|M16)             r20.0<1>:d        r2.0<16;16,1>:uw  -4:w                               // 0x240
(W)     shl (1|M0)               r4.4<1>:d         r3.1<0;1,0>:d     6:w                                // 0x250
        add (16|M0)              r18.0<1>:d        r18.0<8;8,1>:d    252:w             {Compacted,@3}   // 0x260
        add (16|M16)             r20.0<1>:d        r20.0<8;8,1>:d    252:w             {Compacted,@3}   // 0x268
        add (16|M0)              r26.0<1>:d        r4.4<0;1,0>:d     r1.0<16;16,1>:uw  {@3}             // 0x270
        add (16|M16)             r28.0<1>:d        r4.4<0;1,0>:d     r2.0<16;16,1>:uw                   // 0x280
        send.dc1 (16|M0)         r22               r18               null              0x0               0x04205EFE        {@4,$5} // 0x290; wr:2+0, rd:2; untyped read in local memory
        send.dc1 (16|M16)        r24               r20               null              0x0               0x04205EFE        {@3,$6} // 0x2a0; wr:2+0, rd:2; untyped read in local memory
        add (16|M0)              r26.0<1>:d        r26.0<8;8,1>:d    r7.0<0;1,0>:d     {Compacted,@2}   // 0x2b0
        add (16|M16)             r28.0<1>:d        r28.0<8;8,1>:d    r7.0<0;1,0>:d     {Compacted,@2}   // 0x2b8
        shl (16|M0)              r26.0<1>:d        r26.0<8;8,1>:d    2:w               {Compacted,@2}   // 0x2c0
        shl (16|M16)             r28.0<1>:d        r28.0<8;8,1>:d    2:w               {Compacted,@2}   // 0x2c8
        send.dc1 (16|M0)         null              r26               r22               0x80              0x04025E00        {@2,$5} // 0x2d0; wr:2+2, rd:0; untyped write of surface 0
        send.dc1 (16|M16)        null              r28               r24               0x80              0x04025E00        {@1,$6} // 0x2e0; wr:2+2, rd:0; untyped write of surface 0
(W)     mov (8|M0)               r127.0<1>:f       r3.0<8;8,1>:f     {Compacted}                        // 0x2f0
(W)     send.dc0 (8|M0)          r30               r3                null              0x0               0x0219E000        {$7} // 0x2f8; wr:1+0, rd:1; fence
(W)     mov (8|M0)               null<1>:ud        r30.0<8;8,1>:ud   {$7.dst}                           // 0x308
(W)     send.dc0 (8|M0)          r31               r3                null              0x0               0x0219E0FE        {$8} // 0x318; wr:1+0, rd:1; fence in local memory
(W)     mov (8|M0)               null<1>:ud        r31.0<8;8,1>:ud   {$8.dst}                           // 0x328
(W)     send.ts (8|M0)           null              r127              null              0x0               0x02000010        {EOT,@1} // 0x338; wr:1+0, rd:0; end of thread
