! Marks regions of a program for lastprof; see lastprof.h. Link with -llastprof.
! The module has only interfaces, so its object file need not be linked.
module lastprof
  implicit none
  interface
    ! Trailing blanks are no part of a name.
    subroutine lastprof_region_begin(name)
      character(len=*), intent(in) :: name
    end subroutine
    subroutine lastprof_region_end(name)
      character(len=*), intent(in) :: name
    end subroutine
    subroutine lastprof_pause()
    end subroutine
    subroutine lastprof_resume()
    end subroutine
  end interface
end module
