! Fills a module's array of 256 pages of 4 KiB and a common block of 128: too small for huge pages.
module grid
  real(8), volatile :: field(256 * 512)
end module

program fill
  use grid
  real(8), volatile :: old(128 * 512)
  common /state/ old
  field = 1
  old = 2
end program
