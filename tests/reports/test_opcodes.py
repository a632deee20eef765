"""Opcodes are counted alike in every compiler's syntax."""
import pytest

from reports.opcodes import changed_counts, ir_opcodes, machine_opcodes

pytestmark = pytest.mark.python_only

LISTINGS = {
    "genc": ("""L1:
    cmp.ge.f0.0 (8)   null:d  r19:d  r4:d
    (f0.0) break (8)  jip=L2 uip=L2
    math.inv.sat (8|M8) r9:f  r9:f
    mul.sat (8)       r4:f  r8:f  r4:f
    mul (8)           r4:f  r8:f  r4:f""", {"cmp": 1, "break": 1, "math.inv": 1, "mul": 2}),
    "Intel": ("""Push constant ranges:
    RANGE0 (32B): Vulkan push constants
   START B0 (216 cycles)
(+f0.0) sel.ge(8) g11<1>F  g4.1<0,1,0>F  g8<8,8,1>F { align1 1Q };
math inv(8)     g2<1>F   g5<8,8,1>F  null<8,8,1>F { align1 1Q };
send(8)         nullUD   g1UD  0x02080017
                urb MsgDesc: offset 1 SIMD8 write mlen 1 rlen 0 { align1 1Q };
   END B0""", {"sel": 1, "math.inv": 1, "send": 1}),
    "AMD": ("""BB0:
\ts_waitcnt lgkmcnt(0)          ; bf89fc07
\tv_mul_f32_e32 v2, 0.5, v2     ; 100404f8
\tv_mul_f32_e64 v2, s7, v2      ; d508000b 0001fe07
\tv_dual_mov_b32 v0, v1 :: v_dual_add_f32 v3, v4, v5
\texp mrt0 v0, v1, off, off done""",
            {"s_waitcnt": 1, "v_mul_f32": 2, "v_dual_mov_b32": 1, "v_dual_add_f32": 1, "exp": 1}),
    "Adreno": ("""; num_ubos: 0
@in(r0.x)\tin1 (wrmask=0xf)
(nop3) mul.f r1.x, c5.x, (log2(e))
l6:
(sy)(rpt2)mad.f32 r0.x, r0.y, r0.z, r0.w
end""", {"mul": 1, "mad": 1, "end": 1}),
    "NVIDIA": ("""block.u 0 L0 [] -> {
 r1       = ipa.pass a[0x70] rZ    // delay=1 wr:0
 r0..2 r2 = tld.a2d c[0x1][0x0] r0..2 r2
 @!p0 exit
} -> []""", {"ipa": 1, "tld": 1, "exit": 1}),
}


@pytest.mark.parametrize("compiler", LISTINGS)
def test_only_instructions_are_counted(compiler):
    text, counts = LISTINGS[compiler]
    assert machine_opcodes(text.splitlines()) == counts


def test_ir_opcodes_and_their_changes():
    counts = ir_opcodes(["shader FS", "%1 = fmul %0, 2.0", "loop", "    %2 = texture.4 sample",
                         "    %3 = fmul %1, %2.x", "#: order 1"])
    assert counts == {"fmul": 2, "loop": 1, "texture": 1}
    assert changed_counts(counts, {"fmul": 5, "loop": 1, "fadd": 1}) == ["fmul", "fadd", "texture"]
