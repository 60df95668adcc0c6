//! What the routines of AMD's device library are made of, as the compilers of LLVM 15 and 22 link it. The notation is
//! that of `gpudec_ir`'s `passes/routines/description.rs`. A part has what any of the library's variants needs.

/// A float's exponent, and the float scaled by it.
pub const FREXP: &str = "ilogb add sub ldexp";
/// The steps of a logarithm in two floats.
pub const MANTISSA_LOG: &str = "0.5 2.0 ilogb add*2 sub*2 subborrow stof fdiv ldexp*5";
/// Which quarter of a turn an angle is in.
pub const QUADRANT: &str = "2 3 30 31 shl equal(quadrant,0)*2 less(quadrant,1)";
pub const ARCTANGENT_OF_ONE: &str = "fdiv limit(1.0)";
pub const ARCTANGENT_OF_TWO: &str = "fdiv fmin fmax limit(x)";
/// The special cases of a power.
pub const POWER: &str = "0.5 2.0 limit(1.0) limit(x) infinite(fmul)*2 infinite(select)*4 less(xor,0)";
/// Whether an exponent is whole, and odd.
pub const ODD: &str = "trunc*2 floor equal(fraction,0.0) equal(trunc,x) equal(trunc,fmul)";
pub const ROUND: &str = "0.5 trunc less(fraction,0.5)";
/// The sum of squares may overflow.
pub const LENGTH: &str = "infinite(input)*2";
/// Infinite lanes count as one.
pub const NORMALIZE: &str = "31 infinite(fmul)*8 infinite(ldexp)*8";
/// An estimate of the reciprocal, two Newton steps, the product and two corrections.
pub const DIVISION: &str = "2 31 2^32 2^-32 1.844674e19 utof*2 fdiv trunc ftou*2 udiv urem add*40 sub*16 mul*32
    umulhi*16 carry*6 addcarry*4 borrow*2 subborrow*2 ashr*3 sext*3 equal(remainder,x)*2 less(remainder,x)*4";

pub mod single {
    /// Without a fast `fma`, an exact product is made of factors that are split by a mask.
    pub const SPLIT: &str = "0xfffff000 0x7ffff000 0xbffff000 0x3ffff000 2.0";
    pub const EXP2: &str = "rint ftos exp2 ldexp";
    pub const EXP: &str = "1.442695 1.9259629e-8 1.4423828 0.00031222837";
    pub const EXP_LIMITS: &str = "limit(88.72284) limit(103.27893) limit(87.33655)";
    pub const EXP_OF_SUM: &str = "less(sum,88.72284) less(sum,103.27893) less(sum,87.33655)";
    pub const EXP_OF_PRODUCT: &str = "less(fmul,88.72284) less(fmul,103.27893) less(fmul,87.33655)";
    pub const EXP10: &str = "3.321928 7.059537e-8 3.321289 0.00063903234 limit(38.53184) limit(44.85347)
        limit(37.92978)";
    pub const SCALED_EXP2: &str = "64.0 2^-64 -64 exp2 ldexp limit(126.0) limit(128.0)";
    pub const EXPM1: &str = "0.0001995105 0.00139305 0.0083332 0.04166651 0.16666667 1.442695 0.5 2.0 2^127 127 rint
        ftos ldexp equal(rint,128.0) limit(17.0) limit(88.72283)";
    pub const LOG2: &str = "2^32 2^24 32.0 24.0 log2 ldexp limit(2^-126)";
    pub const LOG: &str = "0.6931471 5.769999e-8 22.18071 0.69311523 3.1946183e-5 infinite(log2)";
    pub const LOG10: &str = "0.30102998 1.5481332e-8 9.63296 0.3010254 4.6050386e-6 infinite(log2)";
    pub const LN2: &str = "0.6931472 1.9046542e-9 0.69311523 3.194809e-5";
    pub const LONG_LOG: &str = "less(ldexp,0.6666667) ilogb";
    pub const INVERSE_HYPERBOLIC: &str = "0.3035711 0.39957914 0.6666695 2^-64 2^-128 64 -64 6 shl add sub fdiv sqrt
        equal(input,0.0) class(input)*2 limit(1.0) limit(2^64) limit(2^-12) limit(2^-24)";
    pub const POW: &str = "0.24098541 0.28507054 0.40000865 0.6666666 3.5443044e-9 0.99999994 2^-17
        less(fraction,0.99999994) equal(select,88.72284)";
    pub const REDUCTION: &str = "0.63661975 1.5707963 7.5497894e-8 5.3903025e-15 0.0004837513 1.5703125 2.5579538e-12
        7.5495336e-8 rint ftos limit(131072.0)";
    /// Of a large angle, by the bits of 2/π.
    pub const LONG_REDUCTION: &str = "0xa2f9836e 0x4e441529 0xfc2757d1 0xf534ddc0 0xdb629599 0x3c439041 0xfe5163ab
        0x3f000000 0x33800000 0x33000000 0x7fffff 0xc07fffff 0x800000 0xff800000 9 23 29 31 33 -32 -64 -120 add*28 sub*7
        mul*22 umulhi*8 lshr*17 shl*7 clz*2 less(add,31)*2 less(add,63) equal(add,0) equal(sub,trunc)";
    pub const SINE: &str = "0.00019464458 0.00833172 0.16666646 2.5668742e-5 0.001390911 0.041667905 0.50000024";
    pub const TANGENT: &str = "0.017203247 0.38529608 0.018442392 0.5139651 1.1558882 fdiv*2";
    pub const HALF_TURNS: &str = "0.99999994 0.04977919 0.22283407 1.3345292 4.0586944 4.934802 0.23990728 0.6216544
        2.5512214 5.1677313 0.5 2.0 floor fmin rint ftos infinite(fmul)*2 less(fraction,0.99999994) limit(1.0)";
    pub const ANGLES: &str = "3.1415927 1.5707964 2.3561945 0.7853982";
    pub const ARCSINE: &str = "0.03811803 0.013658011 0.032055125 0.044496242 0.07500416 0.16666669 0.5 2.0 sqrt
        limit(0.5)";
    pub const ARCTANGENT: &str = "0.0026422944 0.0152800195 0.041499373 0.07413643 0.10605182 0.1419712 0.1999235
        0.33333117";
    pub const SINH: &str = "0.69314575 1.4285324e-6 7.440617e-11 0.0013744964 0.008368945 0.041669652 0.16666518
        0.49999988 1.442695 0.25 -2 rint ftos fdiv ldexp*4 limit(89.415985) limit(2^-12)";
    pub const TANH: &str = "0.0057000206 0.020634072 0.05373793 0.13331416 0.3333328 fdiv limit(0.625)";
    pub const ERF: &str = "1.699881e-5 0.00037867785 0.0038578159 0.024181698 0.10666826 0.6349333 0.12868941
        0.0005618018 0.004913816 0.026707515 0.11280011 0.37612295 0.1283791 limit(1.0)";
    pub const ERFC: &str = "0.00041002606 0.0012423791 0.0013213069 0.008644677 0.008061812 0.054208845 0.1640555
        0.16603084 0.09276398 0.27697837 fdiv*2 limit(10.054195)";
    pub const SQRT: &str = "2^32 2^-16 -16 sqrt ldexp*2 limit(2^-126)";
    /// Correctly rounded.
    pub const EXACT_SQRT: &str = "0.5 rsqrt add*2 less(residual,0.0)*2 class(input) limit(2^-96)";
    pub const RSQRT: &str = "2^24 2^12 2^100 2^50 rsqrt limit(2^-126) limit(2^-100)";
    pub const CBRT: &str = "0.33333334 2^24 2^-8 24 -8 log2 exp2 fdiv ldexp*2 limit(2^-126)";
    pub const HYPOT: &str = "fmax sqrt ilogb ldexp*2 class(input) infinite(input)";
    /// Three correctly rounded roots: for tiny, ordinary and huge vectors.
    pub const EXACT_LENGTH: &str = "add*6 less(residual,0.0)*6 class(input)*3 less(input,2^-96)*3";
    pub const SQUARES: &str = "2^86 2^-86 2^65 2^-65 2^66 2^-66 sqrt*2 ldexp*4 less(input,2^-126)*3 less(input,2^-100)";
}

pub mod double {
    /// On gfx6, by adding a large number.
    pub const RINT: &str = "2^52 rint ftos less(fmul,4503599627370495.5) limit(4503599627370495.5)";
    /// On gfx6, by a mask.
    pub const TRUNC: &str = "20 0x7ff -1023 0xfffff lshr*2 add less(add,0) less(add,51) equal(select,x)";
    pub const EXP: &str = "1.4426950408889634 0.6931471805599453 2.3190468138462996e-17 2.502232256764614e-8
        2.7630903490112654e-7 2.755751454582531e-6 2.480149103909504e-5 0.00019841269589115522 0.0013888888945916382
        0.008333333333455043 0.041666666666519754 0.16666666666666477 0.5000000000000012 ldexp";
    pub const EXP_LIMITS: &str = "limit(1024.0) limit(1075.0) limit(709.782712893384) limit(308.25471555991675)";
    pub const EXPM1: &str = "2.0896469682249346e-9 2.5105395657214345e-8 2.755732691301894e-7 2.7557254862645153e-6
        2.4801587271874734e-5 0.00019841269875380774 0.0013888888888905044 0.008333333333325903 0.041666666666666644
        0.1666666666666667 0.5 2.0 2^1023 1023 equal(rint,1024.0) equal(select,1024.0) limit(37.0)
        limit(709.782712893384)";
    pub const BASES: &str = "3.321928094887362 0.3010299956639812 2.8037281277851704e-18 2.1707562233822494e-16
        2.302585092994046 0.4342944819032518 1.098319650216765e-17 2.0355273740931033e-17 1.4426950408889634
        0.6931471805599453 2.3190468138462996e-17";
    pub const LOG: &str = "0.15367016165258582 0.15250306356700066 0.18186352772476638 0.2222213848310113
        0.28571429397443554 0.39999999996131963 0.6666666666667282 sub class(input) limit(1.0)";
    pub const LONG_LOG: &str = "less(ldexp,0.6666666666666666)";
    pub const POW: &str = "0.11691899647382119 0.10310963320906431 0.11776567873182611 0.13332930575195517
        0.1538462413723514 0.1818181805997212 0.2222222222327645 0.28571428571423285 0.40000000000000013
        3.688788345026595e-17 0.9999999999999999 0.6666666666666666 ilogb less(fraction,0.9999999999999999)
        less(select,1024.0) less(select,1075.0) infinite(pack)";
    pub const REDUCTION: &str = "0.6366197723675814 1.5707963267948966 6.123233995736757e-17 8.478427660368898e-32
        0.9999999999999999 6.123233995736766e-17 0.5 2.0 limit(2^30)";
    /// Of a large angle, by the bits of 2/π.
    pub const LONG_REDUCTION: &str = "0xa2f9836e 0x4e441529 0xfc2757d1 0xf534ddc0 0xdb629599 0x3c439041 0xfe5163ab
        0xdebbc561 0xb7246e3a 0x424dd2e0 0x06492eea 0x09d1921c 0xfe1deb1c 0xb129a73e 0xe88235f5 0x2ebb4484 0xe99c7026
        0xb45f7e41 0x3991d639 0x835339f4 0x9c845f8b 0xbdf9283b 0x1ff897ff 0xde05980f 0xef2f118b 0x5a0a6d1f 0x6d367ecf
        0x27cb09b7 0x4f463f66 0x9e5fea2d 0x7527bac7 0xebe5f17b 0x3d0739f7 0x8a5292ea 0x6bfb5fb1 0x1f8d5d08 0x56033046
        0xfc7b0000 4.0 0.25 6 11 19 20 53 106 -53 75 1077 0x7ff -2 -128 pick*6 usubsat umin*6 add*6 sub*3 addcarry
        lshr*13 shl*3 utof*3 ldexp*6 floor fmin trunc ftos stof infinite(ldexp)*2 less(lshr,1968) less(and,1968)
        less(fraction,0.9999999999999999) less(sum,0.0) less(sum,0.5) limit(2^945)";
    pub const SINE: &str = "1.5918144304485914e-10 2.5051132068021698e-8 2.7557316103728802e-6 0.00019841269836761127
        0.00833333333333095 0.16666666666666666 1.1382639806794487e-11 2.0876146382232963e-9 2.755731727234419e-7
        2.480158729876704e-5 0.0013888888888887398 0.041666666666666664";
    pub const TANGENT: &str = "2.086363061376598e-5 4.4882578735637865e-5 8.94730657498388e-5 2.642088878611447e-5
        0.0001365603709832714 0.0002223569748426296 0.0005950749428812902 0.0014547548092033276 0.003592289755618191
        0.00886321906585521 0.021869489618306377 0.053968253926136585 0.13333333333416217 0.3333333333333276 fdiv";
    pub const ANGLES: &str = "1.8656436928143307 1.683918888526184 3.141592653589793 0.9328218464071654
        0.7853981633974483 3.061616997868383e-17 2.356194490192345 1.5707963267948966";
    pub const ARCSINE: &str = "0.031932998438794935 0.016256860959485916 0.019550818426592377 0.006518962220469556
        0.012171511625727414 0.013884844592099007 0.017359749522437296 0.02237175463479951 0.030381959304710767
        0.044642856823381184 0.07500000000344668 0.16666666666665364 0.5 2.0 fdiv rsqrt equal(input,0.0) limit(0.5)
        limit(1.0)";
    pub const ARCTANGENT: &str = "1.3180111349713125e-5 0.00015170508286071994 0.0008291827579093168
        0.0028787510188655447 0.007184280629517799 0.013882910061236545 0.021965643334782233 0.029887780323179326
        0.03663144529199243 0.04218646606625487 0.047221107285862735 0.05253453298122341 0.05880512345525892
        0.06666401287702335 0.07692279473889205 0.09090906968736444 0.11111111004862989 0.14285714282490494
        0.1999999999994969 0.33333333333333054 31 ashr";
    pub const HYPERBOLIC: &str = "0.693147180559663 2.8235290563014906e-13 1.667085920830552e-25 2.0 0.25 -2 fdiv*2
        ldexp*3 limit(710.475860073944) limit(19.0625) limit(2^-27)";
    pub const SQRT: &str = "0.5 2^256 2^-128 256 -128 rsqrt ldexp*2 class(input) infinite(input) equal(input,0.0)
        limit(2^-767)";
    pub const RSQRT: &str = "0.375 class(rsqrt)";
    pub const HYPOT: &str = "0.5 fmax rsqrt ldexp*2 class(input) equal(input,0.0)";
    pub const SQUARES: &str = "2^563 2^-563 2^513 2^-513 2^514 2^-514 563 -563 513 -513 514 -514 ldexp*10
        less(input,2^-1022) less(input,2^-767)*3";
}
