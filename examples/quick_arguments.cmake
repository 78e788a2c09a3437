# ctest runs each example without arguments. One that would then take more than a few seconds gets
# arguments here, as set(quick_NAME --option value).
set(quick_autoencoder --rows 1500 --epochs 20)
set(quick_grid --side 6 --rows 500)
set(quick_images --side 6 --patches 20000 --steps 1500)
set(quick_nonlinear_ica --segments 12 --length 400 --epochs 30)
set(quick_spirals --rows 2000 --steps 300)
