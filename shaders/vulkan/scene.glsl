// What every pass knows about the frame.
#ifndef SCENE_GLSL
#define SCENE_GLSL

layout(set = 0, binding = 0) uniform Scene {
    mat4 view_projection;
    vec4 eye, sun_direction, sun_color;
    vec4 frustum[6];
} scene;

struct Instance {
    mat4 model;
    vec4 bounds;
};

layout(set = 0, binding = 1, std430) readonly buffer Instances { Instance instances[]; };

#endif
