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

// The offset of each byte from the end of its block.
DATA offsets<>+0(SB)/8, $0xc7c6c5c4c3c2c1c0
DATA offsets<>+8(SB)/8, $0xcfcecdcccbcac9c8
DATA offsets<>+16(SB)/8, $0xd7d6d5d4d3d2d1d0
DATA offsets<>+24(SB)/8, $0xdfdedddcdbdad9d8
DATA offsets<>+32(SB)/8, $0xe7e6e5e4e3e2e1e0
DATA offsets<>+40(SB)/8, $0xefeeedecebeae9e8
DATA offsets<>+48(SB)/8, $0xf7f6f5f4f3f2f1f0
DATA offsets<>+56(SB)/8, $0xfffefdfcfbfaf9f8
GLOBL offsets<>(SB), RODATA|NOPTR, $64

// The body of both functions is marks_amd64.h. They differ in these macros:
//
//	SPREAD(at, y, z)  fills a vector, y for AVX2 or z for AVX-512, with the character at that offset
//	LOAD(back)        loads the block that starts that far from DI
//	FOLD(y, z)        sets the vector's bits in the loaded block
//	MASK(y, z, out)   sets a bit of out for each loaded byte that equals the vector's
//	BETWEEN           sets the bits of R11 from each odd-numbered one that is set in AX up to the next
//	LIST_FEW          may list the marks in CX and go on at listed

// STRINGS turns the quotes in AX into the bytes in strings, in R11.
#define STRINGS BETWEEN; XORQ R9, R11; MOVQ R11, R9; SARQ $63, R9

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
	VMOVQ      X2, R11

#define LIST_FEW

// func markAVX2(text *byte, last int, m *marker)
TEXT ·markAVX2(SB), NOSPLIT, $0-24
#include "marks_amd64.h"

#undef SPREAD
#undef LOAD
#undef FOLD
#undef MASK
#undef BETWEEN
#undef LIST_FEW
#define SPREAD(at, y, z) VPBROADCASTD characters<>+at(SB), z
#define LOAD(back) VMOVDQU64 back(SI)(DI*1), Z0
#define FOLD(y, z) VPORQ z, Z0, Z0
#define MASK(y, z, out) VPCMPEQB z, Z0, K1; KMOVQ K1, out

// The even-numbered bits less the odd-numbered ones. R13 has alternating bits.
#define BETWEEN \
	PDEPQ AX, R13, R11 \
	XORQ  R11, AX      \
	SUBQ  AX, R11

// A loop over the marks would mispredict its end in most blocks.
#define LIST_FEW \
	POPCNTQ       CX, DX                        \
	CMPQ          DX, $const_fewMarks           \
	JA            list                          \
	ADDQ          R14, DX                       \
	CMPQ          DX, $const_runMarks           \
	JA            list                          \
	KMOVQ         CX, K1                        \
	VPCOMPRESSB.Z Z5, K1, Z1                    \
	VPMOVSXBD     X1, Y1                        \
	VPBROADCASTD  DI, Y2                        \
	VPADDD        Y2, Y1, Y1                    \
	VMOVDQU       Y1, marker_run(R15)(R14*4)    \
	MOVQ          DX, R14                       \
	JMP           listed

// func markAVX512(text *byte, last int, m *marker)
TEXT ·markAVX512(SB), NOSPLIT, $0-24
	VMOVDQU64 offsets<>(SB), Z5

#include "marks_amd64.h"
