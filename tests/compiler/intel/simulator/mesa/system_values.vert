#version 450
layout(location = 0) in vec4 a;
layout(location = 0) out ivec2 o;
out float gl_ClipDistance[2];

void main()
{
    gl_Position = a;
    gl_PointSize = a.x + 1.0;
    gl_ClipDistance[0] = a.y;
    gl_ClipDistance[1] = -a.z;
    o = ivec2(gl_VertexID, gl_InstanceID);
}
