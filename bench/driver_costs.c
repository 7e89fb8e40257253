// Prints what an empty dispatch, and a submit with its wait, cost on the first Vulkan device.
// usage: driver_costs EMPTY.spv
// Each line is a name, a tab, and the median over the rounds of the mean microseconds in a round.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <vulkan/vulkan.h>

#define OK(call) do { VkResult r = (call); if (r) { fprintf(stderr, "%s: %d\n", #call, r); exit(1); } } while (0)
#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name
enum { ROUNDS = 15, REPEATS = 1000 };
static const uint64_t SECOND = 1000000000;

static VkDevice dev;
static VkQueue queue;
static VkPipeline pipeline;
static VkCommandBuffer cmd;
static VkFence fence;
static VkSemaphore timeline;
static uint64_t reached;

static double now_us(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1e6 + t.tv_nsec / 1e3;
}

static void open_device(void) {
    VkInstance instance;
    VkApplicationInfo app = {TYPE(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_2};
    OK(vkCreateInstance(&(VkInstanceCreateInfo){TYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &app}, 0, &instance));
    VkPhysicalDevice gpu;
    unsigned count = 1;
    if (vkEnumeratePhysicalDevices(instance, &count, &gpu) < 0 || !count) exit(1);
    VkPhysicalDeviceVulkan12Features v12 = {TYPE(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES), .timelineSemaphore = VK_TRUE};
    VkDeviceQueueCreateInfo one = {TYPE(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1, .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo info = {TYPE(DEVICE_CREATE_INFO), &v12, .queueCreateInfoCount = 1, .pQueueCreateInfos = &one};
    OK(vkCreateDevice(gpu, &info, 0, &dev));
    vkGetDeviceQueue(dev, 0, 0, &queue);

    VkCommandPool pool;
    VkCommandPoolCreateFlags reuse = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT;
    OK(vkCreateCommandPool(dev, &(VkCommandPoolCreateInfo){TYPE(COMMAND_POOL_CREATE_INFO), .flags = reuse}, 0, &pool));
    VkCommandBufferAllocateInfo buffer = {TYPE(COMMAND_BUFFER_ALLOCATE_INFO), 0, pool, .commandBufferCount = 1};
    OK(vkAllocateCommandBuffers(dev, &buffer, &cmd));
    OK(vkCreateFence(dev, &(VkFenceCreateInfo){TYPE(FENCE_CREATE_INFO)}, 0, &fence));
    VkSemaphoreTypeCreateInfo kind = {TYPE(SEMAPHORE_TYPE_CREATE_INFO), .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
    OK(vkCreateSemaphore(dev, &(VkSemaphoreCreateInfo){TYPE(SEMAPHORE_CREATE_INFO), &kind}, 0, &timeline));
}

static void make_pipeline(const char *path) {
    static uint32_t code[1024];
    FILE *file = fopen(path, "rb");
    if (!file) { perror(path); exit(1); }
    VkShaderModuleCreateInfo module = {TYPE(SHADER_MODULE_CREATE_INFO), .pCode = code};
    module.codeSize = fread(code, 1, sizeof code, file);
    fclose(file);
    VkComputePipelineCreateInfo info = {
        TYPE(COMPUTE_PIPELINE_CREATE_INFO),
        .stage = {TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = VK_SHADER_STAGE_COMPUTE_BIT, .pName = "main"},
    };
    OK(vkCreateShaderModule(dev, &module, 0, &info.stage.module));
    OK(vkCreatePipelineLayout(dev, &(VkPipelineLayoutCreateInfo){TYPE(PIPELINE_LAYOUT_CREATE_INFO)}, 0, &info.layout));
    OK(vkCreateComputePipelines(dev, 0, 1, &info, 0, &pipeline));
}

static void record(int dispatches) {
    VkMemoryBarrier all = {TYPE(MEMORY_BARRIER), 0, VK_ACCESS_SHADER_WRITE_BIT, VK_ACCESS_SHADER_READ_BIT};
    VkPipelineStageFlags compute = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
    OK(vkBeginCommandBuffer(cmd, &(VkCommandBufferBeginInfo){TYPE(COMMAND_BUFFER_BEGIN_INFO)}));
    vkCmdBindPipeline(cmd, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    for (int i = 0; i < dispatches; i++) {
        vkCmdDispatch(cmd, 1, 1, 1);
        vkCmdPipelineBarrier(cmd, compute, compute, 0, 1, &all, 0, 0, 0, 0);
    }
    OK(vkEndCommandBuffer(cmd));
}

static VkSubmitInfo batch(void) {
    return (VkSubmitInfo){TYPE(SUBMIT_INFO), .commandBufferCount = 1, .pCommandBuffers = &cmd};
}

// A timeout of zero polls.
static void by_fence(uint64_t timeout) {
    VkSubmitInfo info = batch();
    OK(vkQueueSubmit(queue, 1, &info, fence));
    while (!timeout && vkGetFenceStatus(dev, fence) == VK_NOT_READY) {}
    OK(vkWaitForFences(dev, 1, &fence, VK_TRUE, timeout));
    OK(vkResetFences(dev, 1, &fence));
}

static void by_timeline(uint64_t timeout) {
    uint64_t goal = reached + 1;
    VkTimelineSemaphoreSubmitInfo values = {TYPE(TIMELINE_SEMAPHORE_SUBMIT_INFO), 0, 0, 0, 1, &goal};
    VkSubmitInfo info = batch();
    info.pNext = &values, info.signalSemaphoreCount = 1, info.pSignalSemaphores = &timeline;
    OK(vkQueueSubmit(queue, 1, &info, 0));
    while (!timeout && reached < goal) OK(vkGetSemaphoreCounterValue(dev, timeline, &reached));
    OK(vkWaitSemaphores(dev, &(VkSemaphoreWaitInfo){TYPE(SEMAPHORE_WAIT_INFO), 0, 0, 1, &timeline, &goal}, timeout));
    reached = goal;
}

static void record_and_run(uint64_t timeout) {
    record(REPEATS);
    by_fence(timeout);
}

static int ascending(const void *a, const void *b) {
    return (*(double *)a > *(double *)b) - (*(double *)a < *(double *)b);
}

static void measure(const char *name, void (*step)(uint64_t), uint64_t timeout, int calls) {
    double means[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        double start = now_us();
        for (int i = 0; i < calls; i++) step(timeout);
        means[round] = (now_us() - start) / REPEATS;
    }
    qsort(means, ROUNDS, sizeof *means, ascending);
    printf("%s\t%.2f\n", name, means[ROUNDS / 2]);
}

int main(int argc, char **argv) {
    if (argc != 2) { fputs("usage: driver_costs EMPTY.spv\n", stderr); return 2; }
    open_device();
    make_pipeline(argv[1]);
    measure("dispatch, recorded and run", record_and_run, UINT64_MAX, 1);
    record(1);
    measure("submit, fence, no timeout", by_fence, UINT64_MAX, REPEATS);
    measure("submit, fence, 1 s timeout", by_fence, SECOND, REPEATS);
    measure("submit, fence, polled", by_fence, 0, REPEATS);
    measure("submit, timeline, no timeout", by_timeline, UINT64_MAX, REPEATS);
    measure("submit, timeline, 1 s timeout", by_timeline, SECOND, REPEATS);
    measure("submit, timeline, polled", by_timeline, 0, REPEATS);
}
