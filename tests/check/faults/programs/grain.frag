#version 330
// Film grain from a hash, whose error bound is as wide as its range.
uniform float frame;
in vec2 place;
out vec4 color;
void main()
{
    float grain = fract(sin(place.x * 91.7 + place.y * 17.3 + frame) * 31415.926);
    color = vec4(vec3(grain), 1.0);
}
