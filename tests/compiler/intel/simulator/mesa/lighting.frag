#version 450
layout(std140, binding = 0) uniform Block {
    ivec4 n;
    vec4 u[8];
};
layout(location = 0) in vec4 a;
layout(location = 1) in vec4 b;
layout(location = 0) out vec4 o;

void main()
{
    vec3 normal = normalize(a.xyz + vec3(0.0, 0.0, 8.0));
    float diffuse = max(dot(normal, u[0].xyz), 0.0);
    float shine = pow(clamp(dot(reflect(b.xyz, normal), u[1].xyz), 0.125, 1.0), 4.0);
    o = vec4(u[2].rgb * diffuse + cross(a.xyz, b.xyz) * shine, smoothstep(0.0, 2.0, b.w));
}
