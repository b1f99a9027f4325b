module physics
  implicit none
  private
  public :: advance
contains
  subroutine advance(n)
    integer, intent(in) :: n
    integer :: i
    call mark_a() ! in physics::advance
    call helper()
    !$omp parallel do
    do i = 1, n
      call mark_b() ! in physics::advance
    end do
  end subroutine

  subroutine helper()
    call mark_c() ! in physics::helper
  end subroutine
end module

subroutine outside()
  call mark_d() ! in outside
end subroutine

program heat
  use physics
  call mark_e() ! in heat
  call advance(command_argument_count())
  call outside()
  call inside()
  !$omp parallel
  call mark_f() ! in heat
  !$omp end parallel
contains
  subroutine inside()
    call mark_g() ! in heat::inside
  end subroutine
end program
