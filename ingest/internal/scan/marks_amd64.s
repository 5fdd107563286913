//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Each block of 64 bytes becomes bit masks of its quotes, backslashes and brackets, by the
// method of Langdale and Lemire, "Parsing Gigabytes of JSON per Second".

DATA characters<>+0(SB)/4, $"\"\"\"\""
DATA characters<>+4(SB)/4, $"\\\\\\\\"
DATA characters<>+8(SB)/4, $"{{{{"
DATA characters<>+12(SB)/4, $"}}}}"
DATA characters<>+16(SB)/4, $"    "
DATA characters<>+20(SB)/4, $",,,,"
DATA characters<>+24(SB)/4, $"::::"
GLOBL characters<>(SB), RODATA|NOPTR, $28

// The body of both functions is marks_amd64.h. They differ in these macros:
//
//	SPREAD(at, y, z)  fills a vector, y for AVX2 or z for AVX-512, with the character at that offset
//	LOAD(back)        loads the block that starts that far from DI
//	FOLD(y, z)        sets the vector's bits in the loaded block
//	MASK(y, z, out)   sets a bit of out for each loaded byte that equals the vector's
//	BETWEEN           sets the bits of AX from each odd-numbered one that is set up to the next

#define SPREAD(at, y, z) VPBROADCASTD characters<>+at(SB), y
#define LOAD(back) VMOVDQU back(SI)(DI*1), Y0; VMOVDQU (back+32)(SI)(DI*1), Y1
#define FOLD(y, z) VPOR y, Y0, Y0; VPOR y, Y1, Y1
#define MASK(y, z, out) \
	VPCMPEQB  y, Y0, Y2 \
	VPCMPEQB  y, Y1, Y3 \
	VPMOVMSKB Y2, out   \
	VPMOVMSKB Y3, DX    \
	SHLQ      $32, DX   \
	ORQ       DX, out

// A carry-less product with all ones. PDEP is very slow on some processors that lack AVX-512.
#define BETWEEN \
	VMOVQ      AX, X2          \
	VPCMPEQB   X3, X3, X3      \
	VPCLMULQDQ $0, X3, X2, X2  \
	VMOVQ      X2, AX

// func markAVX2(text *byte, last int, m *marker)
TEXT ·markAVX2(SB), NOSPLIT, $0-24
#include "marks_amd64.h"

#undef SPREAD
#undef LOAD
#undef FOLD
#undef MASK
#undef BETWEEN
#define SPREAD(at, y, z) VPBROADCASTD characters<>+at(SB), z
#define LOAD(back) VMOVDQU64 back(SI)(DI*1), Z0
#define FOLD(y, z) VPORQ z, Z0, Z0
#define MASK(y, z, out) VPCMPEQB z, Z0, K1; KMOVQ K1, out

// The even-numbered bits less the odd-numbered ones. R13 has alternating bits.
#define BETWEEN \
	PDEPQ AX, R13, DX \
	XORQ  DX, AX      \
	SUBQ  AX, DX      \
	MOVQ  DX, AX

// func markAVX512(text *byte, last int, m *marker)
TEXT ·markAVX512(SB), NOSPLIT, $0-24
#include "marks_amd64.h"
