import anyshape as ax

ax.config.update("check_ir", True)
