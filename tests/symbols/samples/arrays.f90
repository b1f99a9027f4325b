! As arrays.c.
module ocean
  real(8) :: depth(1000)
end module

subroutine dummies(to, from, size)
  integer(8) :: size, i
  real(8) :: to(size), from(size)
  do i = 1, size
    to(i) = from(i) + from(i)
  end do
end subroutine

subroutine temporaries(size)
  integer(8) :: size, i
  real(8), allocatable :: work(:)
  real(8) :: automatic(size)
  real(8), save :: kept(1000)
  allocate(work(size))
  call use(work, automatic, kept)
  do i = 1, size
    work(i) = automatic(i) + automatic(i)
  end do
  call use(work, automatic, kept)
end subroutine
