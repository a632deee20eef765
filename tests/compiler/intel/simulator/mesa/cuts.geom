#version 450
layout(lines_adjacency) in;
layout(line_strip, max_vertices = 30) out;
layout(location = 0) in vec4 a[];
layout(location = 1) in ivec4 b[];
layout(location = 0) out vec4 o;

void main()
{
    for (int i = 0; i < (b[0].x & 7) * 4; i++) {
        gl_Position = a[i & 3];
        o = a[b[1].y & 3] * float(i);
        EmitVertex();
        if (i % 3 == (b[2].z & 1))
            EndPrimitive();
    }
}
