# Builds build/NAME.bit, unless the design misses its clock. The argument is the number of jobs.
source [file join [file dirname [info script]] block_design.tcl]

# A data file that cannot be opened is otherwise only a warning, and leaves a memory empty.
set_msg_config -id {Synth 8-4445} -new_severity ERROR

launch_runs impl_1 -to_step write_bitstream -jobs [expr {$argc ? [lindex $argv 0] : 1}]
wait_on_run impl_1
set run [get_runs impl_1]
if {[get_property PROGRESS $run] ne "100%"} {
    error "Vivado did not finish the bitstream. Its logs are in build/project/project.runs."
}

open_run impl_1
report_utilization -file build/utilization.txt
report_timing_summary -file build/timing.txt
foreach {check property} {setup STATS.WNS hold STATS.WHS} {
    set slack [get_property $property $run]
    if {$slack < 0} {
        error "The design misses $check timing, with a slack of $slack ns: see build/timing.txt.\
               Package it again with a lower --clock."
    }
}
file copy -force [file join [get_property DIRECTORY $run] system_wrapper.bit] build/[setting name].bit
