// The body of markAVX2 and markAVX512, whose macros are in marks_amd64.s.

	MOVQ text+0(FP), SI
	MOVQ m+16(FP), R15
	MOVQ marker_depth(R15), R8
	MOVQ marker_quoted(R15), R9
	MOVQ marker_escaped(R15), R10
	MOVQ marker_next(R15), DI
	MOVQ marker_marks(R15), CX
	MOVQ marker_count(R15), R14

	SPREAD(0, Y8, Z8)
	SPREAD(4, Y9, Z9)
	SPREAD(8, Y10, Z10)
	SPREAD(12, Y11, Z11)
	SPREAD(16, Y12, Z12)
	SPREAD(20, Y6, Z6)
	SPREAD(24, Y7, Z7)
	MOVQ  $0xAAAAAAAAAAAAAAAA, R13
	TESTQ CX, CX
	JNZ   list

block:
	LOAD(0)
	ADDQ $64, DI
	MASK(Y8, Z8, AX)
	MASK(Y9, Z9, BX)
	MOVQ BX, R12
	ORQ  R10, R12
	JNZ  escapes
	STRINGS

	// Square brackets differ from braces by the bit of a space.
brackets:
	FOLD(Y12, Z12)
	MASK(Y10, Z10, AX)
	MASK(Y11, Z11, BX)
	ANDNQ AX, R11, AX // opening
	ANDNQ BX, R11, BX // closing

	// Adding twice the opening brackets to all other bytes, which is this, carries each to the bracket
	// after it. If the closing ones that are left are too few to get back to depth 1, the block has no marks.
	LEAQ    -1(AX), CX
	SUBQ    BX, CX
	ANDNQ   BX, CX, CX
	POPCNTQ CX, CX
	INCQ    CX
	CMPQ    R8, CX
	JLE     shallow
	POPCNTQ AX, AX
	POPCNTQ BX, BX
	ADDQ    AX, R8
	SUBQ    BX, R8

next:
	CMPQ DI, last+8(FP)
	JLE  block

emptied:
	XORL CX, CX

done:
	MOVQ R8, marker_depth(R15)
	MOVQ R9, marker_quoted(R15)
	MOVQ R10, marker_escaped(R15)
	MOVQ DI, marker_next(R15)
	MOVQ CX, marker_marks(R15)
	MOVQ R14, marker_count(R15)
	VZEROUPPER
	RET

	// R12 gets the bytes that follow an odd run of backslashes. The subtraction carries
	// through each run, which flips the alternating bits if it starts on an odd one.
escapes:
	ANDNQ BX, R10, CX
	LEAQ  (CX)(CX*1), R10
	ORQ   R13, R10
	SUBQ  CX, R10
	XORQ  R13, R10
	XORQ  R10, R12
	ANDQ  BX, R10
	SHRQ  $63, R10
	ANDNQ AX, R12, AX
	STRINGS
	ORQ   R12, R11
	JMP   brackets

	// CX gets the commas and colons, and R12 the bytes at depth 1, one bracket at a time.
shallow:
	LOAD(-64)
	MASK(Y6, Z6, CX)
	MASK(Y7, Z7, R12)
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

found:
	LIST_FEW
	TESTQ CX, CX
	JZ    listed

list:
	CMPQ   R14, $const_runMarks
	JEQ    done
	TZCNTQ CX, DX
	LEAL   -64(DI)(DX*1), DX
	MOVL   DX, marker_run(R15)(R14*4)
	INCQ   R14
	BLSRQ  CX, CX
	JNZ    list

listed:
	TESTQ R8, R8
	JNZ   next
	JMP   emptied

closed:
	LEAQ -1(R11), DX
	ANDQ DX, R12
	ANDQ R12, CX
	ORQ  R11, CX
	JMP  found
