#version 450
layout(points) in;
layout(points, max_vertices = 4) out;
layout(location = 0) in vec4 a[];
layout(location = 0, stream = 0, xfb_buffer = 0, xfb_offset = 0) out vec4 o;

void main()
{
    o = a[0];
    EmitStreamVertex(0);
    EmitStreamVertex(2);
    if (a[0].x > 0.5)
        EmitStreamVertex(1);
}
