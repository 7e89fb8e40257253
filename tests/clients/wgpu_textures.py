"""Samples one texture and writes another through wgpu on Vulkan, and checks the result with NumPy."""

import numpy as np
import wgpu
from wgpu.backends.wgpu_native.extras import set_instance_extras

WIDTH, HEIGHT = 96, 64
SHADER = """
@group(0) @binding(0) var picture: texture_2d<f32>;
@group(0) @binding(1) var smoothly: sampler;
@group(0) @binding(2) var enlarged: texture_storage_2d<rgba16float, write>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) at: vec3u) {
    let place = (vec2f(at.xy) + 0.5) / vec2f(textureDimensions(enlarged));
    textureStore(enlarged, at.xy, textureSampleLevel(picture, smoothly, place, 0.0));
}
"""


def doubled(texels, axis):
    """Twice the size along one axis, with a linear filter that repeats."""
    halves = [0.75 * texels + 0.25 * np.roll(texels, step, axis) for step in (1, -1)]
    return np.stack(halves, axis + 1).reshape(*texels.shape[:axis], -1, *texels.shape[axis + 1 :])


def main():
    set_instance_extras(backends=["Vulkan"])
    adapter = wgpu.gpu.request_adapter_sync()
    device = adapter.request_device_sync()
    small, large = (WIDTH, HEIGHT, 1), (2 * WIDTH, 2 * HEIGHT, 1)
    pixels = np.random.default_rng(0).integers(0, 256, (HEIGHT, WIDTH, 4), np.uint8)
    picture = device.create_texture(size=small, format="rgba8unorm-srgb", usage="TEXTURE_BINDING|COPY_DST")
    device.queue.write_texture({"texture": picture}, pixels, {"bytes_per_row": 4 * WIDTH}, small)
    # wgpu must zero this one itself, and would use a render pass if the driver said that it could draw to it.
    enlarged = device.create_texture(size=large, format="rgba16float", usage="STORAGE_BINDING|COPY_SRC")
    sampler = device.create_sampler(mag_filter="linear", address_mode_u="repeat", address_mode_v="repeat")

    pipeline = device.create_compute_pipeline(
        layout="auto", compute={"module": device.create_shader_module(code=SHADER)}
    )
    resources = [picture.create_view(), sampler, enlarged.create_view()]
    entries = [{"binding": binding, "resource": resource} for binding, resource in enumerate(resources)]
    encoder = device.create_command_encoder()
    commands = encoder.begin_compute_pass()
    commands.set_pipeline(pipeline)
    commands.set_bind_group(0, device.create_bind_group(layout=pipeline.get_bind_group_layout(0), entries=entries))
    commands.dispatch_workgroups(large[0] // 8, large[1] // 8 - 1)  # The last rows must stay zero.
    commands.end()
    device.queue.submit([encoder.finish()])
    result = device.queue.read_texture({"texture": enlarged}, {"bytes_per_row": 8 * large[0]}, large)

    light = pixels / 255
    colour = light[..., :3]
    light[..., :3] = np.where(colour <= 0.04045, colour / 12.92, ((colour + 0.055) / 1.055) ** 2.4)
    expected = doubled(doubled(light, 0), 1)
    expected[-8:] = 0
    np.testing.assert_allclose(np.frombuffer(result, np.float16).reshape(expected.shape), expected, atol=2e-3)
    print("ok", adapter.info["device"])


if __name__ == "__main__":
    main()
