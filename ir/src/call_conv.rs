//! Calling conventions and their names.

use std::fmt;

/// A calling convention, by its number. The default is C's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct CallConv(pub u16);

macro_rules! conventions {
    ($($number:literal $name:literal)*) => {
        fn number_of(name: &str) -> Option<u16> {
            match name { $($name => Some($number),)* _ => None }
        }

        fn name_of(number: u16) -> Option<&'static str> {
            match number { $($number => Some($name),)* _ => None }
        }
    };
}

conventions! {
    0 "ccc" 8 "fastcc" 9 "coldcc" 10 "ghccc" 13 "anyregcc" 14 "preserve_mostcc" 15 "preserve_allcc" 16 "swiftcc"
    17 "cxx_fast_tlscc" 18 "tailcc" 19 "cfguard_checkcc" 20 "swifttailcc" 21 "preserve_nonecc" 64 "x86_stdcallcc"
    65 "x86_fastcallcc" 66 "arm_apcscc" 67 "arm_aapcscc" 68 "arm_aapcs_vfpcc" 69 "msp430_intrcc" 70 "x86_thiscallcc"
    71 "ptx_kernel" 72 "ptx_device" 75 "spir_func" 76 "spir_kernel" 77 "intel_ocl_bicc" 78 "x86_64_sysvcc" 79 "win64cc"
    80 "x86_vectorcallcc" 81 "hhvmcc" 82 "hhvm_ccc" 83 "x86_intrcc" 84 "avr_intrcc" 85 "avr_signalcc" 87 "amdgpu_vs"
    88 "amdgpu_gs" 89 "amdgpu_ps" 90 "amdgpu_cs" 91 "amdgpu_kernel" 92 "x86_regcallcc" 93 "amdgpu_hs" 95 "amdgpu_ls"
    96 "amdgpu_es" 97 "aarch64_vector_pcs" 98 "aarch64_sve_vector_pcs" 100 "amdgpu_gfx"
    102 "aarch64_sme_preservemost_from_x0" 103 "aarch64_sme_preservemost_from_x2" 104 "amdgpu_cs_chain"
    105 "amdgpu_cs_chain_preserve" 106 "m68k_rtdcc" 107 "graalcc" 110 "riscv_vector_cc"
    111 "aarch64_sme_preservemost_from_x1" 124 "amdgpu_gfx_whole_wave" 125 "cheriot_compartmentcallcc"
    126 "cheriot_compartmentcalleecc" 127 "cheriot_librarycallcc"
}

/// `riscv_vls_cc(32)` is the first of these, and each next one doubles the length.
const RISCV_VLS: std::ops::RangeInclusive<u16> = 112..=123;

impl CallConv {
    pub fn from_name(name: &str) -> Option<Self> {
        number_of(name).or_else(|| name.strip_prefix("cc")?.parse().ok()).map(Self)
    }

    pub(crate) fn riscv_vls(vector_length: u32) -> Option<Self> {
        RISCV_VLS.into_iter().find(|number| 32 << (number - RISCV_VLS.start()) == vector_length).map(Self)
    }
}

impl fmt::Display for CallConv {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match name_of(self.0) {
            Some(name) => f.write_str(name),
            None if RISCV_VLS.contains(&self.0) => write!(f, "riscv_vls_cc({})", 32 << (self.0 - RISCV_VLS.start())),
            None => write!(f, "cc{}", self.0),
        }
    }
}
