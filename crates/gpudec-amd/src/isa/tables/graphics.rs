//! Images, interpolation and export. The length of an image's address is not encoded: rows give the least.

rows! {
    Mimg {
        image_load             {GFX8: 0x00} (Dst Texels, Address Words(1), Resource Words(8)) [] Untranslated;
        image_load_mip         {GFX8: 0x01} (Dst Texels, Address Words(1), Resource Words(8)) [] Untranslated;
        image_load_pck         {GFX8: 0x02} (Dst Texels, Address Words(1), Resource Words(8)) [] Untranslated;
        image_load_pck_sgn     {GFX8: 0x03} (Dst Texels, Address Words(1), Resource Words(8)) [] Untranslated;
        image_load_mip_pck     {GFX8: 0x04} (Dst Texels, Address Words(1), Resource Words(8)) [] Untranslated;
        image_load_mip_pck_sgn {GFX8: 0x05} (Dst Texels, Address Words(1), Resource Words(8)) [] Untranslated;
        image_store            {GFX8: 0x08} (Data Texels, Address Words(1), Resource Words(8)) [] Untranslated;
        image_store_mip        {GFX8: 0x09} (Data Texels, Address Words(1), Resource Words(8)) [] Untranslated;
        image_store_pck        {GFX8: 0x0a} (Data Texels, Address Words(1), Resource Words(8)) [] Untranslated;
        image_store_mip_pck    {GFX8: 0x0b} (Data Texels, Address Words(1), Resource Words(8)) [] Untranslated;
        image_get_resinfo      {GFX8: 0x0e} (Dst Texels, Address Words(1), Resource Words(8)) [] Untranslated;
        image_atomic_swap      {GFX8: 0x10} (Data Texels, Address Words(1), Resource Words(8)) [] Untranslated;
        image_atomic_cmpswap   {GFX8: 0x11} (Data Texels, Address Words(1), Resource Words(8)) [] Untranslated;
        image_atomic_add       {GFX8: 0x12} (Data Texels, Address Words(1), Resource Words(8)) [] Untranslated;
        image_atomic_sub       {GFX8: 0x13} (Data Texels, Address Words(1), Resource Words(8)) [] Untranslated;
        image_atomic_smin      {GFX8: 0x14} (Data Texels, Address Words(1), Resource Words(8)) [] Untranslated;
        image_atomic_umin      {GFX8: 0x15} (Data Texels, Address Words(1), Resource Words(8)) [] Untranslated;
        image_atomic_smax      {GFX8: 0x16} (Data Texels, Address Words(1), Resource Words(8)) [] Untranslated;
        image_atomic_umax      {GFX8: 0x17} (Data Texels, Address Words(1), Resource Words(8)) [] Untranslated;
        image_atomic_and       {GFX8: 0x18} (Data Texels, Address Words(1), Resource Words(8)) [] Untranslated;
        image_atomic_or        {GFX8: 0x19} (Data Texels, Address Words(1), Resource Words(8)) [] Untranslated;
        image_atomic_xor       {GFX8: 0x1a} (Data Texels, Address Words(1), Resource Words(8)) [] Untranslated;
        image_atomic_inc       {GFX8: 0x1b} (Data Texels, Address Words(1), Resource Words(8)) [] Untranslated;
        image_atomic_dec       {GFX8: 0x1c} (Data Texels, Address Words(1), Resource Words(8)) [] Untranslated;
        image_sample           {GFX8: 0x20} (Dst Texels, Address Words(1), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_sample_cl        {GFX8: 0x21} (Dst Texels, Address Words(1), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_sample_d         {GFX8: 0x22} (Dst Texels, Address Words(2), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_sample_d_cl      {GFX8: 0x23} (Dst Texels, Address Words(2), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_sample_l         {GFX8: 0x24} (Dst Texels, Address Words(1), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_sample_b         {GFX8: 0x25} (Dst Texels, Address Words(2), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_sample_b_cl      {GFX8: 0x26} (Dst Texels, Address Words(2), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_sample_lz        {GFX8: 0x27} (Dst Texels, Address Words(1), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_sample_c         {GFX8: 0x28} (Dst Texels, Address Words(2), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_sample_c_cl      {GFX8: 0x29} (Dst Texels, Address Words(2), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_sample_c_d       {GFX8: 0x2a} (Dst Texels, Address Words(3), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_sample_c_d_cl    {GFX8: 0x2b} (Dst Texels, Address Words(3), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_sample_c_l       {GFX8: 0x2c} (Dst Texels, Address Words(2), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_sample_c_b       {GFX8: 0x2d} (Dst Texels, Address Words(3), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_sample_c_b_cl    {GFX8: 0x2e} (Dst Texels, Address Words(3), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_sample_c_lz      {GFX8: 0x2f} (Dst Texels, Address Words(2), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_sample_o         {GFX8: 0x30} (Dst Texels, Address Words(2), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_sample_cl_o      {GFX8: 0x31} (Dst Texels, Address Words(2), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_sample_d_o       {GFX8: 0x32} (Dst Texels, Address Words(3), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_sample_d_cl_o    {GFX8: 0x33} (Dst Texels, Address Words(3), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_sample_l_o       {GFX8: 0x34} (Dst Texels, Address Words(2), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_sample_b_o       {GFX8: 0x35} (Dst Texels, Address Words(3), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_sample_b_cl_o    {GFX8: 0x36} (Dst Texels, Address Words(3), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_sample_lz_o      {GFX8: 0x37} (Dst Texels, Address Words(2), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_sample_c_o       {GFX8: 0x38} (Dst Texels, Address Words(3), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_sample_c_cl_o    {GFX8: 0x39} (Dst Texels, Address Words(3), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_sample_c_d_o     {GFX8: 0x3a} (Dst Texels, Address Words(4), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_sample_c_d_cl_o  {GFX8: 0x3b} (Dst Texels, Address Words(4), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_sample_c_l_o     {GFX8: 0x3c} (Dst Texels, Address Words(3), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_sample_c_b_o     {GFX8: 0x3d} (Dst Texels, Address Words(4), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_sample_c_b_cl_o  {GFX8: 0x3e} (Dst Texels, Address Words(4), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_sample_c_lz_o    {GFX8: 0x3f} (Dst Texels, Address Words(3), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_gather4          {GFX8: 0x40} (Dst Gathered, Address Words(1), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_gather4_cl       {GFX8: 0x41} (Dst Gathered, Address Words(1), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_gather4_l        {GFX8: 0x44} (Dst Gathered, Address Words(1), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_gather4_b        {GFX8: 0x45} (Dst Gathered, Address Words(2), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_gather4_b_cl     {GFX8: 0x46} (Dst Gathered, Address Words(2), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_gather4_lz       {GFX8: 0x47} (Dst Gathered, Address Words(1), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_gather4_c        {GFX8: 0x48} (Dst Gathered, Address Words(2), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_gather4_c_cl     {GFX8: 0x49} (Dst Gathered, Address Words(2), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_gather4_c_l      {GFX8: 0x4c} (Dst Gathered, Address Words(2), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_gather4_c_b      {GFX8: 0x4d} (Dst Gathered, Address Words(3), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_gather4_c_b_cl   {GFX8: 0x4e} (Dst Gathered, Address Words(3), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_gather4_c_lz     {GFX8: 0x4f} (Dst Gathered, Address Words(2), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_gather4_o        {GFX8: 0x50} (Dst Gathered, Address Words(2), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_gather4_cl_o     {GFX8: 0x51} (Dst Gathered, Address Words(2), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_gather4_l_o      {GFX8: 0x54} (Dst Gathered, Address Words(2), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_gather4_b_o      {GFX8: 0x55} (Dst Gathered, Address Words(3), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_gather4_b_cl_o   {GFX8: 0x56} (Dst Gathered, Address Words(3), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_gather4_lz_o     {GFX8: 0x57} (Dst Gathered, Address Words(2), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_gather4_c_o      {GFX8: 0x58} (Dst Gathered, Address Words(3), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_gather4_c_cl_o   {GFX8: 0x59} (Dst Gathered, Address Words(3), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_gather4_c_l_o    {GFX8: 0x5c} (Dst Gathered, Address Words(3), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_gather4_c_b_o    {GFX8: 0x5d} (Dst Gathered, Address Words(4), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_gather4_c_b_cl_o {GFX8: 0x5e} (Dst Gathered, Address Words(4), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_gather4_c_lz_o   {GFX8: 0x5f} (Dst Gathered, Address Words(3), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_get_lod          {GFX8: 0x60} (Dst Texels, Address Words(1), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_sample_cd        {GFX8: 0x68} (Dst Texels, Address Words(2), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_sample_cd_cl     {GFX8: 0x69} (Dst Texels, Address Words(2), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_sample_c_cd      {GFX8: 0x6a} (Dst Texels, Address Words(3), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_sample_c_cd_cl   {GFX8: 0x6b} (Dst Texels, Address Words(3), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_sample_cd_o      {GFX8: 0x6c} (Dst Texels, Address Words(3), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_sample_cd_cl_o   {GFX8: 0x6d} (Dst Texels, Address Words(3), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_sample_c_cd_o    {GFX8: 0x6e} (Dst Texels, Address Words(4), Resource Words(8), Sampler Words(4)) [] Untranslated;
        image_sample_c_cd_cl_o {GFX8: 0x6f} (Dst Texels, Address Words(4), Resource Words(8), Sampler Words(4)) [] Untranslated;
    }
    Vintrp {
        v_interp_p1_f32  {GFX8: 0x00} (Dst F32, Src1 F32, Imm Number(Attribute)) [READS_M0] Untranslated;
        v_interp_p2_f32  {GFX8: 0x01} (Dst F32, Src1 F32, Imm Number(Attribute)) [READS_M0 READS_DST] Untranslated;
        v_interp_mov_f32 {GFX8: 0x02} (Dst F32, Src1 Number(Vertex), Imm Number(Attribute)) [READS_M0] Untranslated;
    }
    Vintrp16 {
        v_interp_p1ll_f16 {GFX8: 0x274} (Dst F32, Src1 F32, Imm Number(Attribute)) [READS_M0] Untranslated;
        v_interp_p1lv_f16 {GFX8: 0x275} (Dst F32, Src1 F32, Imm Number(Attribute), Src2 F32) [READS_M0] Untranslated;
        v_interp_p2_f16   {GFX8: 0x276} (Dst F16, Src1 F32, Imm Number(Attribute), Src2 F32) [READS_M0] Untranslated;
    }
    Exp {
        exp {GFX8: 0x00} (Imm Number(ExportTarget), Src0 Exported, Src1 Exported, Src2 Exported, Src3 Exported) [] Untranslated;
    }
}
