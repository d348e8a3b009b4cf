//! How the kernels, which work on slices, enter candle.

use std::ops::Deref;

use candle_core::{
    CpuStorage, CustomOp1, Device, InplaceOp1, Layout, Shape, Storage, Tensor, bail,
};

use crate::Result;

pub fn tensor(values: Vec<f32>, shape: &[usize]) -> Result<Tensor> {
    Ok(Tensor::from_vec(values, shape, &Device::Cpu)?)
}

/// Lends the values of a contiguous f32 tensor without copying them.
pub fn floats(tensor: &Tensor) -> impl Deref<Target = [f32]> {
    struct Floats<G>(G, std::ops::Range<usize>);
    impl<G: Deref<Target = Storage>> Deref for Floats<G> {
        type Target = [f32];
        fn deref(&self) -> &[f32] {
            match &*self.0 {
                Storage::Cpu(CpuStorage::F32(values)) => &values[self.1.clone()],
                _ => unreachable!("the graph holds only f32 on the CPU"),
            }
        }
    }
    let (storage, layout) = tensor.storage_and_layout();
    let (start, end) = layout.contiguous_offsets().expect("the graph makes no strided views");
    Floats(storage, start..end)
}

/// Runs `kernel` as a custom op whose result has `shape`.
pub fn apply(
    input: &Tensor,
    shape: &[usize],
    kernel: &dyn Fn(&[f32]) -> Vec<f32>,
) -> Result<Tensor> {
    struct Op<'a>(&'a [usize], &'a dyn Fn(&[f32]) -> Vec<f32>);
    impl CustomOp1 for Op<'_> {
        fn name(&self) -> &'static str {
            "kernel"
        }
        fn cpu_fwd(
            &self,
            storage: &CpuStorage,
            layout: &Layout,
        ) -> candle_core::Result<(CpuStorage, Shape)> {
            let (CpuStorage::F32(values), Some((start, end))) =
                (storage, layout.contiguous_offsets())
            else {
                bail!("a kernel needs contiguous f32")
            };
            Ok((CpuStorage::F32(self.1(&values[start..end])), self.0.into()))
        }
    }
    Ok(input.apply_op1_no_bwd(&Op(shape, kernel))?)
}

/// Runs `kernel` as an in-place custom op. Every clone of `target` sees the change.
pub fn apply_in_place(target: &Tensor, kernel: &dyn Fn(&mut [f32])) -> Result<()> {
    struct Op<'a>(&'a dyn Fn(&mut [f32]));
    impl InplaceOp1 for Op<'_> {
        fn name(&self) -> &'static str {
            "kernel in place"
        }
        fn cpu_fwd(&self, storage: &mut CpuStorage, layout: &Layout) -> candle_core::Result<()> {
            let (CpuStorage::F32(values), Some((start, end))) =
                (storage, layout.contiguous_offsets())
            else {
                bail!("a kernel needs contiguous f32")
            };
            self.0(&mut values[start..end]);
            Ok(())
        }
    }
    Ok(target.inplace_op1(&Op(kernel))?)
}
