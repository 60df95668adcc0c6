define amdgpu_cs void @store(ptr addrspace(1) inreg %out, i32 %x) {
  store i32 %x, ptr addrspace(1) %out
  ret void
}

define amdgpu_ps float @brighten(float %x) "target-features"="+wavefrontsize64" {
  %y = fadd float %x, 1.0
  ret float %y
}
