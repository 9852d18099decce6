# Builds libexample.so in the current folder. Run eval "$(ascendsim env)" first, or CANN's set_env.sh.
HERE := $(dir $(lastword $(MAKEFILE_LIST)))
folder = $(shell python -c "import importlib.util as u; print(u.find_spec('$(1)').submodule_search_locations[0])")
TORCH := $(call folder,torch)
NPU := $(call folder,torch_npu)

libexample.so: saxpy.o binding.o
	bisheng -shared $^ -o $@ -L$(TORCH)/lib -L$(NPU)/lib -lc10 -ltorch_cpu -ltorch_npu

saxpy.o: $(HERE)saxpy.asc
	bisheng --npu-arch=dav-2201 $(KERNEL_FLAGS) -fPIC -c $< -o $@

binding.o: $(HERE)binding.cpp
	c++ -std=c++20 -g1 -fPIC -c $< -o $@ -I$(TORCH)/include -I$(NPU)/include -I$(NPU)/include/third_party/op-plugin \
	    -I$(ASCEND_HOME_PATH)/include
