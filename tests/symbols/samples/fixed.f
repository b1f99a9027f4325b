C     Fixed form, with an entry and a tab.
      SUBROUTINE TOTAL(A,
     &   S)
      DOUBLE PRECISION A(100), S
      DO 10 I = 1,
     &    100
* between the lines
         S = S + A(I)
   10 CONTINUE
	PRINT *, S
      ENTRY AGAIN(A, S)
      S = 1
      END
