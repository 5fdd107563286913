//go:build !purego

#include "textflag.h"

// Each block of 64 bytes becomes bit masks of its quotes, backslashes and brackets, by the
// method of Langdale and Lemire, "Parsing Gigabytes of JSON per Second".

DATA characters<>+0(SB)/4, $"\"\"\"\""
DATA characters<>+4(SB)/4, $"\\\\\\\\"
DATA characters<>+8(SB)/4, $"{{{{"
DATA characters<>+12(SB)/4, $"}}}}"
DATA characters<>+16(SB)/4, $"    "
GLOBL characters<>(SB), RODATA|NOPTR, $20

// MASK sets a bit of out for each byte of Y0 and Y1 that equals those of wanted.
#define MASK(wanted, out) \
	VPCMPEQB  wanted, Y0, Y2 \
	VPCMPEQB  wanted, Y1, Y3 \
	VPMOVMSKB Y2, out        \
	VPMOVMSKB Y3, DX         \
	SHLQ      $32, DX        \
	ORQ       DX, out

// func closeBlocks(text *byte, n int, state *nesting) int
TEXT ·closeBlocks(SB), NOSPLIT, $0-32
	MOVQ text+0(FP), SI
	MOVQ state+16(FP), DX
	MOVQ 0(DX), R8        // depth
	MOVQ 8(DX), R9        // quoted
	MOVQ 16(DX), R10      // escaped
	XORQ DI, DI           // offset of the block

	VPBROADCASTD characters<>+0(SB), Y8
	VPBROADCASTD characters<>+4(SB), Y9
	VPBROADCASTD characters<>+8(SB), Y10
	VPBROADCASTD characters<>+12(SB), Y11
	VPBROADCASTD characters<>+16(SB), Y12
	VPCMPEQB     X13, X13, X13
	MOVQ         $0xAAAAAAAAAAAAAAAA, R13

block:
	VMOVDQU (SI)(DI*1), Y0
	VMOVDQU 32(SI)(DI*1), Y1
	MASK(Y8, AX)
	MASK(Y9, BX)

	// R11 gets the bytes that follow an odd run of backslashes. The subtraction carries
	// through each run, which flips the alternating bits if it starts on an odd one.
	ANDNQ BX, R10, CX
	LEAQ  (CX)(CX*1), R12
	ORQ   R13, R12
	SUBQ  CX, R12
	XORQ  R13, R12
	MOVQ  BX, R11
	ORQ   R10, R11
	XORQ  R12, R11
	ANDQ  BX, R12
	SHRQ  $63, R12
	MOVQ  R12, R10

	// A carry-less product with all ones sets the bits from each opening quote to its closing
	// one. R11 gains those.
	ANDNQ      AX, R11, AX
	VMOVQ      AX, X2
	VPCLMULQDQ $0, X13, X2, X2
	VMOVQ      X2, AX
	XORQ       R9, AX
	ORQ        AX, R11
	SARQ       $63, AX
	MOVQ       AX, R9

	// Square brackets differ from braces by the bit of a space.
	VPOR  Y12, Y0, Y0
	VPOR  Y12, Y1, Y1
	MASK(Y10, AX)
	MASK(Y11, BX)
	ANDNQ AX, R11, AX // opening
	ANDNQ BX, R11, BX // closing

	POPCNTQ BX, CX
	CMPQ    CX, R8
	JGE     closer
	SUBQ    CX, R8

next:
	POPCNTQ AX, AX
	ADDQ    AX, R8
	ADDQ    $64, DI
	CMPQ    DI, n+8(FP)
	JLT     block

	MOVQ state+16(FP), DX
	MOVQ R8, 0(DX)
	MOVQ R9, 8(DX)
	MOVQ R10, 16(DX)
	MOVQ $-1, ret+24(FP)
	VZEROUPPER
	RET

	// The value may end in this block: take its closing brackets one at a time.
closer:
	TESTQ   BX, BX
	JZ      next
	BLSMSKQ BX, CX
	BLSRQ   BX, BX
	MOVQ    AX, DX
	ANDQ    CX, DX
	POPCNTQ DX, DX
	DECQ    R8
	ADDQ    R8, DX
	JNZ     closer

	POPCNTQ CX, CX
	ADDQ    CX, DI
	MOVQ    DI, ret+24(FP)
	VZEROUPPER
	RET
