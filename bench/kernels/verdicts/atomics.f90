! Two threads that add to one real number.
module atomics
  use driver
  implicit none

contains

  real(8) function kinetic_energy(speed) result(energy)
    real(8), intent(in) :: speed(:)
    integer :: i

    energy = 0
    !$omp parallel do num_threads(2)
    do i = 1, size(speed)
      !$omp atomic ! culprit: atomic_energy
      energy = energy + 0.5d0 * speed(i)**2 ! culprit: atomic_energy
    end do
  end function

  real(8) function reduced_kinetic_energy(speed) result(energy)
    real(8), intent(in) :: speed(:)
    integer :: i

    energy = 0
    !$omp parallel do num_threads(2) reduction(+:energy)
    do i = 1, size(speed)
      energy = energy + 0.5d0 * speed(i)**2
    end do
  end function

  subroutine run_atomic_energy(cured) bind(c)
    logical(c_bool), value :: cured
    integer(8), parameter :: n = 1000000
    real(8), allocatable :: speed(:)

    allocate(speed(n))
    call fill_doubles(speed, n)

    call declare(truth(elements=n))
    do while (next_pass())
      if (cured) then
        call keep(reduced_kinetic_energy(speed))
      else
        call keep(kinetic_energy(speed))
      end if
    end do
  end subroutine
end module
