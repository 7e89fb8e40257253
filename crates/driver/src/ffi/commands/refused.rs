//! The commands that a driver must have, and that this one answers with an error.

use ash::vk::{self, Handle};

use super::recording::record;
use crate::error::{Error, Result};
use crate::ffi::Reply;
use crate::ffi::entry::{Signature, commands, guard};
use crate::ffi::output::put_all;

/// # Safety
/// `out` has room for `count`.
unsafe fn refuse<H: Handle + Default>(what: &str, out: *mut H, count: u32) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe { put_all(out, count, Err::<[H; 0], _>(Error::unsupported(what))) }
}

pub fn no_surfaces() -> Result<()> {
    Err(Error::new(vk::Result::ERROR_SURFACE_LOST_KHR, "the device cannot present"))
}

commands! {
    find;
    PFN_vkCreateGraphicsPipelines(_, _, count, _, _, out) => refuse("graphics pipelines", out, count)?;
    PFN_vkCreateRenderPass(_, _, _, out) => refuse("render passes", out, 1)?;
    PFN_vkCreateRenderPass2(_, _, _, out) => refuse("render passes", out, 1)?;
    PFN_vkDestroyRenderPass(_, _, _) => ();
    PFN_vkGetRenderAreaGranularity(_, _, out) => out.write(vk::Extent2D { width: 1, height: 1 });
    PFN_vkCreateFramebuffer(_, _, _, out) => refuse("framebuffers", out, 1)?;
    PFN_vkDestroyFramebuffer(_, _, _) => ();
    PFN_vkCreateSamplerYcbcrConversion(_, _, _, out) => refuse("Y'CbCr conversions", out, 1)?;
    PFN_vkDestroySamplerYcbcrConversion(_, _, _) => ();
    PFN_vkQueueBindSparse(_, _, _, _) => Err::<(), _>(Error::unsupported("sparse resources"))?;

    PFN_vkCreateSwapchainKHR(_, _, _, _) => no_surfaces()?;
    PFN_vkDestroySwapchainKHR(_, _, _) => ();
    PFN_vkGetSwapchainImagesKHR(_, _, _, _) => no_surfaces()?;
    PFN_vkAcquireNextImageKHR(_, _, _, _, _, _) => no_surfaces()?;
    PFN_vkAcquireNextImage2KHR(_, _, _) => no_surfaces()?;
    PFN_vkQueuePresentKHR(_, _) => no_surfaces()?;
    PFN_vkGetDeviceGroupPresentCapabilitiesKHR(_, out) => {
        let local = vk::DeviceGroupPresentModeFlagsKHR::LOCAL;
        Reply::new(out).set(vk::DeviceGroupPresentCapabilitiesKHR::default().modes(local))
    };
    PFN_vkGetDeviceGroupSurfacePresentModesKHR(_, _, _) => no_surfaces()?;
}

/// Each takes only its first argument, which every 64-bit calling convention allows. State for drawing does no harm
/// without a draw. Anything else makes `vkEndCommandBuffer` fail.
macro_rules! in_command_buffers {
    (ignored: $($ignored:ident)*; $($what:literal: $($name:ident)*;)*) => {
        pub fn in_command_buffers(name: &str) -> vk::PFN_vkVoidFunction {
            let signature = Signature::<unsafe extern "system" fn(vk::CommandBuffer)>(None);
            Some(match name.strip_prefix("vkCmd")? {
                $(stringify!($ignored))|* => signature.implement(|_| ()),
                $($(stringify!($name) => signature.implement(|buffer| {
                    // SAFETY: the promise of valid usage.
                    let refuse = || unsafe { record(buffer, |_| Err(Error::unsupported($what))) };
                    guard::<(), ()>(concat!("vkCmd", stringify!($name)), refuse)
                }),)*)*
                _ => return None,
            })
        }
    };
}

in_command_buffers! {
    ignored:
        BindIndexBuffer BindVertexBuffers BindVertexBuffers2 SetViewport SetViewportWithCount SetScissor
        SetScissorWithCount SetLineWidth SetBlendConstants SetCullMode SetFrontFace SetPrimitiveTopology
        SetPrimitiveRestartEnable SetRasterizerDiscardEnable SetDepthBias SetDepthBiasEnable SetDepthBounds
        SetDepthBoundsTestEnable SetDepthTestEnable SetDepthWriteEnable SetDepthCompareOp SetStencilTestEnable
        SetStencilOp SetStencilCompareMask SetStencilWriteMask SetStencilReference;
    "draws": Draw DrawIndexed DrawIndirect DrawIndexedIndirect DrawIndirectCount DrawIndexedIndirectCount;
    "render passes":
        BeginRenderPass BeginRenderPass2 NextSubpass NextSubpass2 EndRenderPass EndRenderPass2 BeginRendering
        EndRendering ClearAttachments;
    "depth and stencil images": ClearDepthStencilImage;
    "multisampled images": ResolveImage ResolveImage2;
    "queries other than timestamps": BeginQuery EndQuery;
}
