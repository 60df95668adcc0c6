// bmg
// Symbols and relocations follow an edit by the labels, and by the offsets in the comments. Leave those where they are.
L0:
(W)     and (1|M0)               r127.0<1>:ud      r0.0<0;1,0>:ud    0xFFFFFFC0:ud                      // 0x0
(W)     add (1|M0)               r127.0<1>:ud      r127.0<0;1,0>:ud  0x0:ud            {I@1}            // 0x10, relocated
L32:
(W)     mov (16|M0)              r1.0<1>:ud        r0.0<1;1,0>:ud    {Compacted}                        // 0x20
(W)     or (1|M0)                cr0.0<1>:ud       cr0.0<0;1,0>:ud   0x400004C0:ud     {A@1}            // 0x28
(W)     mov (16|M0)              r127.0<1>:f       r1.0<1;1,0>:f     {Compacted,A@1}                    // 0x38
(W)     send.gtwy (1|M0)         null              r127              null:0            0x0               0x02000010        {EOT,A@1,$0} // 0x40; wr:1+0, rd:0; end of thread
(W)     mov (16|M0)              null<1>:ud        0xEBD254FA:ud                                        // 0x50
(W)     mov (16|M0)              null<1>:ud        0xB81072:ud                                          // 0x60
(W)     mov (16|M0)              null<1>:ud        0x0:ud                                               // 0x70
(W)     mov (16|M0)              null<1>:ud        0x2:ud                                               // 0x80
L144:
        illegal                                                                                         // 0x90
        illegal                                                                                         // 0xa0
        illegal                                                                                         // 0xb0
        illegal                                                                                         // 0xc0
        illegal                                                                                         // 0xd0
        illegal                                                                                         // 0xe0
        illegal                                                                                         // 0xf0
        illegal                                                                                         // 0x100
        illegal                                                                                         // 0x110
        illegal                                                                                         // 0x120
        illegal                                                                                         // 0x130
