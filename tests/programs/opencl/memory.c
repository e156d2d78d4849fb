// Buffers, maps, images and shared virtual memory.
#include <stdatomic.h>

#include "support.h"

static void append(cl_mem buffer, int digit, size_t items) {
    cl_kernel kernel = common_kernel("append");
    SET(kernel, 0, buffer);
    SET(kernel, 1, digit);
    launch(kernel, items);
    OK(clReleaseKernel(kernel));
}

TEST(copies_and_fills) {
    int data[256], got[256], pattern[2] = {-1, -2};
    for (int i = 0; i < 256; i++) data[i] = i;
    cl_mem a = new_buffer(sizeof data, data), b = new_buffer(sizeof data, NULL);
    cl_mem part = MAKE(clCreateSubBuffer, b, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){128, 64});
    OK(clEnqueueCopyBuffer(queue, a, b, 4, 0, 255 * 4, NO_EVENTS));
    OK(clEnqueueFillBuffer(queue, b, pattern, sizeof pattern, 8, 16, NO_EVENTS));
    append(part, 7, 16);
    read_buffer(b, sizeof got, got);
    for (int i = 0; i < 255; i++)
        EQUAL(got[i], i >= 2 && i < 6 ? pattern[i % 2] : i >= 32 && i < 48 ? (i + 1) * 10 + 7 : i + 1);
    EQUAL(clEnqueueCopyBuffer(queue, part, b, 0, 160, 64, NO_EVENTS), CL_MEM_COPY_OVERLAP);

    // As 4 slices of 8 rows of 8: the left half of some rows goes to their right half.
    OK(clEnqueueCopyBufferRect(queue, a, a, SIZES(0, 1, 1), SIZES(16, 1, 1), SIZES(16, 3, 2), 32, 256, 32, 256, NO_EVENTS));
    EQUAL(clEnqueueCopyBufferRect(queue, a, a, SIZES(0, 1, 1), SIZES(12, 2, 1), SIZES(16, 3, 2), 32, 256, 32, 256, NO_EVENTS),
          CL_MEM_COPY_OVERLAP);
    OK(clEnqueueReadBufferRect(queue, a, CL_TRUE, SIZES(16, 1, 1), SIZES(0, 0, 0), SIZES(16, 3, 2), 32, 256, 0, 0, got, NO_EVENTS));
    for (int i = 0; i < 24; i++) EQUAL(got[i], (1 + i / 12) * 64 + (1 + i / 4 % 3) * 8 + i % 4);
    OK(clEnqueueWriteBufferRect(queue, b, CL_FALSE, SIZES(0, 0, 0), SIZES(4, 0, 0), SIZES(4, 9, 1), 0, 0, 40, 0, data, NO_EVENTS));
    read_buffer(b, 9 * 4, got);
    for (int i = 0; i < 9; i++) EQUAL(got[i], 1 + 10 * i);
}

TEST(maps) {
    int own[64];
    const cl_mem_flags kinds[] = {0, CL_MEM_ALLOC_HOST_PTR, CL_MEM_USE_HOST_PTR};
    for (int kind = 0; kind < 3; kind++) {
        cl_mem buffer = MAKE(clCreateBuffer, context, kinds[kind], sizeof own, kind == 2 ? own : NULL);
        int *all = MAKE(clEnqueueMapBuffer, queue, buffer, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, 0, sizeof own, NO_EVENTS);
        EQUAL(all == own, kind == 2);
        for (int i = 0; i < 64; i++) all[i] = i;
        OK(clEnqueueUnmapMemObject(queue, buffer, all, NO_EVENTS));
        EQUAL(clEnqueueUnmapMemObject(queue, buffer, all, NO_EVENTS), CL_INVALID_VALUE);
        append(buffer, 3, 64);
        int *some = MAKE(clEnqueueMapBuffer, queue, buffer, CL_TRUE, CL_MAP_READ, 40, 8, NO_EVENTS);
        EQUAL(INFO(cl_uint, clGetMemObjectInfo, buffer, CL_MEM_MAP_COUNT), 1);
        EQUAL(some[1], 113);
        OK(clReleaseMemObject(buffer));
    }
}

static int destructions;

static void CL_CALLBACK note_destruction(cl_mem memory, void *digit) {
    destructions = destructions * 10 + (int)(size_t)digit;
}

TEST(host_memory_needs_no_map) {
    int own[67] = {0};
    cl_mem buffer = MAKE(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, 65 * 4, own + 1);
    OK(clSetMemObjectDestructorCallback(buffer, note_destruction, (void *)1));
    OK(clSetMemObjectDestructorCallback(buffer, note_destruction, (void *)2));
    own[5] = 4;
    cl_event gate = MAKE(clCreateUserEvent, context);
    OK(clEnqueueBarrierWithWaitList(queue, 1, &gate, NULL));
    append(buffer, 2, 65);
    OK(clReleaseMemObject(buffer));
    EQUAL(destructions, 0);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(queue));
    EQUAL(destructions, 21);
    for (int i = 0; i < 67; i++) EQUAL(own[i], i == 5 ? 42 : i == 0 || i == 66 ? 0 : 2);
}

TEST(read_only_host_memory_is_not_written) {
    static const int table[64] = {7};
    int got = 0;
    cl_mem buffer = MAKE(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, sizeof table, (void *)table);
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof got, &got, NO_EVENTS));
    EQUAL(got, 7);
    EXPECT(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, sizeof got, &got, NO_EVENTS) != CL_SUCCESS);
    append(buffer, 2, 64);
    EQUAL(clFinish(queue), CL_OUT_OF_RESOURCES);
    OK(clReleaseMemObject(buffer));
}

TEST(images) {
    cl_program program = build(SOURCE(
        kernel void blend(read_only image2d_t in, sampler_t sampler, write_only image2d_array_t out) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            write_imagef(out, (int4)(at, 1, 0), read_imagef(in, sampler, convert_float2(at) + (float2)(1, 0.5f)));
        }), "");
    float in[3][5], out[2][4][6] = {0}, got[3][4];
    for (int i = 0; i < 15; i++) in[i / 5][i % 5] = 2 * i;
    cl_image_format format = {CL_R, CL_FLOAT};
    cl_image_desc flat = {CL_MEM_OBJECT_IMAGE2D, 4, 3, .image_row_pitch = sizeof in[0]};
    // Its layers have a gap between them, which no descriptor can state.
    cl_image_desc layers = {CL_MEM_OBJECT_IMAGE2D_ARRAY, 4, 3, 0, 2, sizeof out[0][0], sizeof out[0]};
    cl_mem from = MAKE(clCreateImage, context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, &format, &flat, in);
    cl_mem to = MAKE(clCreateImage, context, CL_MEM_USE_HOST_PTR, &format, &layers, out);
    cl_sampler sampler = MAKE(clCreateSampler, context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_LINEAR);
    cl_kernel kernel = MAKE(clCreateKernel, program, "blend");
    EQUAL(clSetKernelArg(kernel, 2, sizeof from, &from), CL_INVALID_ARG_VALUE);
    SET(kernel, 0, from);
    SET(kernel, 1, sampler);
    SET(kernel, 2, to);
    OK(clEnqueueFillImage(queue, to, (float[4]){9}, SIZES(1, 1, 0), SIZES(2, 1, 1), NO_EVENTS));
    OK(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, SIZES(4, 3), NULL, NO_EVENTS));
    OK(clEnqueueReadImage(queue, to, CL_TRUE, SIZES(0, 0, 1), SIZES(4, 3, 1), 0, 0, got, NO_EVENTS));
    for (int y = 0; y < 3; y++)
        for (int x = 0; x < 4; x++) {
            EXPECT(got[y][x] == in[y][x] + (x < 3) && out[1][y][x] == got[y][x]);
            EQUAL(out[0][y][x], y == 1 && (x == 1 || x == 2) ? 9 : 0);
        }

    cl_mem buffer = new_buffer(64, NULL);
    OK(clEnqueueCopyImage(queue, to, from, SIZES(1, 1, 0), SIZES(0, 2, 0), SIZES(1, 1, 1), NO_EVENTS));
    OK(clEnqueueCopyImageToBuffer(queue, from, buffer, SIZES(0, 1, 0), SIZES(2, 2, 1), 4, NO_EVENTS));
    OK(clEnqueueCopyBufferToImage(queue, buffer, from, 4, SIZES(0, 0, 0), SIZES(4, 1, 1), NO_EVENTS));
    size_t pitch;
    float *row = MAKE(clEnqueueMapImage, queue, from, CL_TRUE, CL_MAP_READ, SIZES(0, 0, 0), SIZES(4, 2, 1), &pitch, NULL, NO_EVENTS);
    EXPECT(row[0] == 10 && row[1] == 12 && row[2] == 9 && row[3] == 22 && row[pitch / 4 + 3] == 16);
    EQUAL(clEnqueueReadImage(queue, from, CL_TRUE, SIZES(1, 0, 0), SIZES(4, 1, 1), 0, 0, got, NO_EVENTS), CL_INVALID_VALUE);
    flat = (cl_image_desc){CL_MEM_OBJECT_IMAGE2D, 1 << 20, 1};
    REFUSED(CL_INVALID_IMAGE_SIZE, clCreateImage, context, 0, &format, &flat, NULL);
}

TEST(a_kernel_and_the_host_take_turns) {
    cl_program program = build(SOURCE(
        kernel void answer(global atomic_int *turn) {
            for (int round = 1; round < 20; round += 2) {
                while (atomic_load_explicit(turn, memory_order_acquire, memory_scope_all_svm_devices) != round);
                atomic_store_explicit(turn, round + 1, memory_order_release, memory_scope_all_svm_devices);
            }
        }), "-cl-std=CL2.0");
    cl_kernel kernel = MAKE(clCreateKernel, program, "answer");
    atomic_int *turn = clSVMAlloc(context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, 64, 0);
    OK(clEnqueueSVMMemFill(queue, turn, &(int){0}, 4, 64, NO_EVENTS));
    OK(clFinish(queue));
    OK(clSetKernelArgSVMPointer(kernel, 0, turn));
    // There is no flush, and another queue works meanwhile.
    launch(kernel, 1);
    cl_command_queue other = new_queue(0);
    for (int round = 1; round < 20; round += 2) {
        cl_mem buffer = new_buffer(4, &round);
        int got;
        OK(clEnqueueReadBuffer(other, buffer, CL_TRUE, 0, 4, &got, NO_EVENTS));
        OK(clReleaseMemObject(buffer));
        atomic_store(turn, got);
        while (atomic_load(turn) != round + 1);
    }
    cl_mem view = MAKE(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, 64, turn);
    EXPECT(INFO(cl_bool, clGetMemObjectInfo, view, CL_MEM_USES_SVM_POINTER));
    append(view, 5, 1);
    int last;
    OK(clEnqueueSVMMemcpy(queue, CL_TRUE, &last, turn, 4, NO_EVENTS));
    EQUAL(last, 205);
    EQUAL(clEnqueueSVMMemFill(queue, turn, &last, 4, 68, NO_EVENTS), CL_INVALID_VALUE);
    OK(clEnqueueSVMFree(queue, 1, (void *[]){turn}, NULL, NULL, NO_EVENTS));
}
