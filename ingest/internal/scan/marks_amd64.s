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

// MASK sets a bit of out for each byte of Y0 and Y1 that equals those of wanted.
#define MASK(wanted, out) \
	VPCMPEQB  wanted, Y0, Y2 \
	VPCMPEQB  wanted, Y1, Y3 \
	VPMOVMSKB Y2, out        \
	VPMOVMSKB Y3, DX         \
	SHLQ      $32, DX        \
	ORQ       DX, out

// func markVectors(text *byte, last int, m *marker)
TEXT ·markVectors(SB), NOSPLIT, $0-24
	MOVQ text+0(FP), SI
	MOVQ m+16(FP), DX
	MOVQ marker_depth(DX), R8
	MOVQ marker_quoted(DX), R9
	MOVQ marker_escaped(DX), R10
	MOVQ marker_next(DX), DI

	VPBROADCASTD characters<>+0(SB), Y8
	VPBROADCASTD characters<>+4(SB), Y9
	VPBROADCASTD characters<>+8(SB), Y10
	VPBROADCASTD characters<>+12(SB), Y11
	VPBROADCASTD characters<>+16(SB), Y12
	VPBROADCASTD characters<>+20(SB), Y6
	VPBROADCASTD characters<>+24(SB), Y7
	VPCMPEQB     X13, X13, X13
	MOVQ         $0xAAAAAAAAAAAAAAAA, R13

block:
	VMOVDQU (SI)(DI*1), Y0
	VMOVDQU 32(SI)(DI*1), Y1
	ADDQ    $64, DI
	MASK(Y8, AX)
	MASK(Y9, BX)
	MOVQ    BX, R11
	ORQ     R10, R11
	JZ      unescaped

	// R11 gets the bytes that follow an odd run of backslashes. The subtraction carries
	// through each run, which flips the alternating bits if it starts on an odd one.
	ANDNQ BX, R10, CX
	LEAQ  (CX)(CX*1), R12
	ORQ   R13, R12
	SUBQ  CX, R12
	XORQ  R13, R12
	XORQ  R12, R11
	ANDQ  BX, R12
	SHRQ  $63, R12
	MOVQ  R12, R10

	// A carry-less product with all ones sets the bits from each opening quote to its closing
	// one. R11 gains those.
unescaped:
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

	// An addition carries each opening bracket to the bracket after it. If the closing ones that
	// this leaves are too few to get back to depth 1, the block has no marks.
	MOVQ    AX, CX
	ORQ     BX, CX
	NOTQ    CX
	LEAQ    (CX)(AX*2), CX
	ANDNQ   BX, CX, CX
	POPCNTQ CX, CX
	INCQ    CX
	CMPQ    R8, CX
	JLE     shallow
	POPCNTQ AX, AX
	POPCNTQ BX, BX
	ADDQ    AX, R8
	SUBQ    BX, R8
	XORL    CX, CX

next:
	CMPQ DI, last+8(FP)
	JLE  block

done:
	MOVQ m+16(FP), DX
	MOVQ R8, marker_depth(DX)
	MOVQ R9, marker_quoted(DX)
	MOVQ R10, marker_escaped(DX)
	MOVQ DI, marker_next(DX)
	MOVQ CX, marker_marks(DX)
	VZEROUPPER
	RET

	// CX gets the commas and colons, and R12 the bytes at depth 1, one bracket at a time.
shallow:
	VMOVDQU -64(SI)(DI*1), Y0
	VMOVDQU -32(SI)(DI*1), Y1
	MASK(Y6, CX)
	MASK(Y7, R12)
	ORQ     R12, CX
	ANDNQ   CX, R11, CX
	CMPQ    R8, $2
	SBBQ    R12, R12
	ORQ     AX, BX
	JZ      marked

bracket:
	BLSIQ BX, R11
	MOVQ  AX, DX
	ANDQ  R11, DX
	CMPQ  DX, $1
	SBBQ  DX, DX
	ORQ   $1, DX     // 1 if it opens and -1 if it closes
	ADDQ  DX, R8
	JZ    closed
	NEGQ  R11        // the bytes from the bracket on
	ANDNQ R12, R11, R12
	CMPQ  R8, $2
	SBBQ  DX, DX
	ANDQ  R11, DX
	ORQ   DX, R12
	BLSRQ BX, BX
	JNZ   bracket

marked:
	ANDQ R12, CX
	JZ   next
	JMP  done

closed:
	LEAQ -1(R11), DX
	ANDQ DX, R12
	ANDQ R12, CX
	ORQ  R11, CX
	JMP  done
