// gen9
// Symbols and relocations follow an edit by the labels, and by the offsets in the comments. Leave those where they are.
L0:
(W)     mov (8|M0)               r3.0<1>:ud        r0.0<1;1,0>:ud                                       // 0x0
(W)     or (1|M0)                cr0.0<1>:ud       cr0.0<0;1,0>:ud   0x4C0:uw          {Switch}         // 0x10
(W)     cmp (16|M0) (gt)f0.0     null<1>:d         r8.4<0;1,0>:d     0:w                                // 0x20
(W)     cmp (16|M16) (gt)f0.0    null<1>:d         r8.4<0;1,0>:d     0:w                                // 0x30
(W&f0.0) jmpi                    L112                                                                   // 0x40
(W)     mov (1|M0)               r5.5<1>:d         0:w                                                  // 0x50
(W)     jmpi                     L368                                                                   // 0x60
L112:
(W)     mov (2|M0)               r5.4<1>:d         0:w                                                  // 0x70
L128:
(W)     shl (1|M0)               r4.0<1>:d         r5.4<0;1,0>:d     2:w                                // 0x80
(W)     mov (1|M0)               r4.7<1>:w         3:w                                                  // 0x90
(W)     mov (1|M0)               r4.10<1>:w        4:w                                                  // 0xa0
(W)     add (1|M0)               r5.4<1>:d         r5.4<0;1,0>:d     1:w                                // 0xb0
(W)     send (1|M0)              r5                r4                0xA               0x02110801       // 0xc0; wr:1+0, rd:1; dc0; byte gather of surface 1
(W)     cmp (16|M16) (lt)f0.0    null<1>:d         r5.4<0;1,0>:d     r8.4<0;1,0>:d                      // 0xd0
(W)     and (1|M0) (eq)f1.0      r4.1<1>:d         r5.0<0;1,0>:d     3:w                                // 0xe0
(W)     cmp (1|M0) (eq)f0.0      null<1>:d         r4.1<0;1,0>:d     2:w                                // 0xf0
(W&f1.0) sel (1|M0)              r4.8<2>:b         r4.7<0;1,0>:w     1:w                                // 0x100
(W)     cmp (1|M0) (lt)f1.0      null<1>:ud        r4.1<0;1,0>:ud    0x2:uw                             // 0x110
(W&f0.0) sel (1|M0)              r4.10<2>:b        r4.10<0;1,0>:w    1:w                                // 0x120
(W)     cmp (16|M0) (lt)f0.0     null<1>:d         r5.4<0;1,0>:d     r8.4<0;1,0>:d                      // 0x130
(W&f1.0) sel (1|M0)              r4.12<2>:b        r4.8<0;1,0>:b     r4.10<0;1,0>:b                     // 0x140
(W)     add (1|M0)               r5.5<1>:d         r5.5<0;1,0>:d     r4.12<0;1,0>:ub                    // 0x150
(W&f0.0) jmpi                    L128                                                                   // 0x160
L368:
        mov (16|M0)              r9.0<1>:d         r1.0<16;16,1>:uw                                     // 0x170
        mov (16|M16)             r11.0<1>:d        r2.0<16;16,1>:uw                                     // 0x180
        mov (16|M0)              r17.0<1>:d        r5.5<0;1,0>:d     {Compacted}                        // 0x190
        mov (16|M16)             r19.0<1>:d        r5.5<0;1,0>:d                                        // 0x198
        shl (16|M0)              r13.0<1>:d        r9.0<8;8,1>:d     2:w                                // 0x1a8
        shl (16|M16)             r15.0<1>:d        r11.0<8;8,1>:d    2:w                                // 0x1b8
        sends (16|M0)            null:w            r13               r17               0x8C              0x04025EFE // 0x1c8; wr:2+2, rd:0; dc1; untyped write in local memory
        sends (16|M16)           null:w            r15               r19               0x8C              0x04025EFE // 0x1d8; wr:2+2, rd:0; dc1; untyped write in local memory
(W)     and (8|M0)               r6.0<1>:ud        r3.2<0;1,0>:ud    0x8F000000:ud                      // 0x1e8
(W)     mov (1|M0)               n0.0<1>:ud        0x0:ud            {Switch}                           // 0x1f8
(W)     send (1|M0)              null              r6                0x3               0x02000004       // 0x208; wr:1+0, rd:0; gtwy; signal the barrier
(W)     wait                     n0.0<0;1,0>:ud                                                         // 0x218
        mul (16|M0)              r21.0<1>:d        r9.0<8;8,1>:d     -4:w                               // 0x228
        mul (16|M16)             r23.0<1>:d        r11.0<8;8,1>:d    -4:w                               // 0x238
(W)     shl (1|M0)               r4.4<1>:d         r3.1<0;1,0>:d     6:w                                // 0x248
(W)     mov (8|M0)               r127.0<1>:ud      r3.0<8;8,1>:ud    {Compacted}                        // 0x258
        add (16|M0)              r21.0<1>:d        r21.0<8;8,1>:d    252:w                              // 0x260
        add (16|M16)             r23.0<1>:d        r23.0<8;8,1>:d    252:w                              // 0x270
        add (16|M0)              r29.0<1>:d        r4.4<0;1,0>:d     r9.0<8;8,1>:d     {Compacted}      // 0x280
        add (16|M16)             r31.0<1>:d        r4.4<0;1,0>:d     r11.0<8;8,1>:d                     // 0x288
        send (16|M0)             r25:w             r21               0xC               0x04205EFE       // 0x298; wr:2+0, rd:2; dc1; untyped read in local memory
        send (16|M16)            r27:w             r23               0xC               0x04205EFE       // 0x2a8; wr:2+0, rd:2; dc1; untyped read in local memory
        add (16|M0)              r29.0<1>:d        r29.0<8;8,1>:d    r7.0<0;1,0>:d     {Compacted}      // 0x2b8
        add (16|M16)             r31.0<1>:d        r31.0<8;8,1>:d    r7.0<0;1,0>:d                      // 0x2c0
        shl (16|M0)              r29.0<1>:d        r29.0<8;8,1>:d    2:w                                // 0x2d0
        shl (16|M16)             r31.0<1>:d        r31.0<8;8,1>:d    2:w                                // 0x2e0
        sends (16|M0)            null:w            r29               r25               0x8C              0x04025E00 // 0x2f0; wr:2+2, rd:0; dc1; untyped write of surface 0
        sends (16|M16)           null:w            r31               r27               0x8C              0x04025E00 // 0x300; wr:2+2, rd:0; dc1; untyped write of surface 0
(W)     send (8|M0)              null              r127              0x27              0x02000010        {EOT} // 0x310; wr:1+0, rd:0; ts; end of thread
