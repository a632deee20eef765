#version 330
// A light that may sit exactly on the surface, so that the vector to it vanishes.
uniform vec3 light, tint;
uniform float exponent;
in vec3 place;
out vec4 color;
void main()
{
    vec3 towards = light - place;
    float range = length(towards);
    vec3 direction = length(tint) < 1e-22 ? vec3(0.0, 0.0, 1.0) : tint;
    color = vec4(direction * pow(range, exponent), range);
}
