#version 130
void main() { gl_FragColor = unknown; }
