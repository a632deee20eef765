#version 330
// Replaces NaN and infinity before they spread through a blur.
uniform sampler2D scene;
uniform float exposure;
in vec2 place;
out vec4 color;
void main()
{
    vec4 texel = texture(scene, place);
    float red = texel.r * exposure;
    color = vec4(red != red ? 0.0 : red, isnan(texel.g) ? 0.0 : texel.g,
                 isinf(texel.b) ? 1.0 : texel.b, texel.a == texel.a ? texel.a : 1.0);
}
