# Packages a module as Vivado IP. tcl/design.tcl holds all that is particular to the design.
cd [file dirname [file dirname [file normalize [info script]]]]
source tcl/design.tcl

proc setting {args} {
    return [dict get $::design {*}$args]
}

# The files are copied into the IP's folder with their paths, which `include and $readmemh may rely on.
proc add_copy {root name} {
    set copy [file join $root $name]
    file mkdir [file dirname $copy]
    file copy -force $name $copy
    return [add_files -norecurse [list $copy]]
}

proc add_sources {name root} {
    foreach source [setting ip $name sources] {
        set file [add_copy $root $source]
        # The simulator has read every file as SystemVerilog.
        if {[string tolower [file extension $source]] ni {.xci .vhd .vhdl}} {
            set_property file_type SystemVerilog $file
        }
    }
    foreach header [setting ip $name headers] {
        set_property file_type {Verilog Header} [add_copy $root $header]
    }
    foreach data [setting ip $name data_files] {
        set_property file_type {Memory Initialization Files} [add_copy $root $data]
    }
    set folders {}
    foreach folder [setting ip $name include_dirs] {
        lappend folders [file join $root $folder]
    }
    set_property include_dirs $folders [current_fileset]
    set_property top [setting ip $name top] [current_fileset]
    update_compile_order -fileset sources_1
}

# Returns the IP's folder. A Vitis kernel has a reset for each clock, and the top level has only one.
proc package_ip {name is_kernel} {
    set root [file normalize build/ip/$name]
    file delete -force $root
    create_project -force package build/package/$name -part [setting part]
    add_sources $name $root
    ipx::package_project -root_dir $root -vendor fabricl -library kernel -taxonomy /UserIP
    set core [ipx::current_core]
    set_property name $name $core
    set_property version 1.0 $core

    foreach bus [setting ip $name buses] {
        ipx::associate_bus_interfaces -busif $bus -clock ap_clk $core
    }
    ipx::associate_bus_interfaces -clock ap_clk -reset ap_rst_n $core
    for {set number 2} {$number <= [setting ip $name clocks]} {incr number} {
        ipx::infer_bus_interface ap_clk_$number xilinx.com:signal:clock_rtl:1.0 $core
        if {$is_kernel} {
            ipx::infer_bus_interface ap_rst_n_$number xilinx.com:signal:reset_rtl:1.0 $core
            ipx::associate_bus_interfaces -clock ap_clk_$number -reset ap_rst_n_$number $core
        }
    }
    # By default the interconnect lets a master have two bursts open, which cannot hide the memory's latency.
    foreach master [setting ip $name masters] {
        set bus [ipx::get_bus_interfaces $master -of_objects $core]
        foreach parameter {NUM_READ_OUTSTANDING NUM_WRITE_OUTSTANDING} {
            ipx::add_bus_parameter -quiet $parameter $bus
            set_property value 32 [ipx::get_bus_parameters $parameter -of_objects $bus]
        }
    }

    set_property xpm_libraries {XPM_CDC XPM_MEMORY XPM_FIFO} $core
    if {$is_kernel} {
        set_property sdx_kernel true $core
        set_property sdx_kernel_type rtl $core
    }
    ipx::create_xgui_files $core
    ipx::update_checksums $core
    ipx::save_core $core
    close_project
    return $root
}
