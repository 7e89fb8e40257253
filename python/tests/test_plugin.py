SCRIPT = """#!amber
SHADER compute count GLSL
#version 450
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Size { uint size; };
void main() { size = gl_SubgroupSize + RACE; }
END
BUFFER size DATA_TYPE uint32 SIZE 1 FILL 0
PIPELINE compute pipeline
  ATTACH count
  BIND BUFFER size AS storage DESCRIPTOR_SET 0 BINDING 0
END
RUN pipeline 1 1 1
EXPECT size IDX 0 EQ 32
"""


def test_the_fixture_goes_through_the_sizes(pytester):
    pytester.makepyfile("def test_small(subgroup_size): assert subgroup_size < 32")
    pytester.runpytest_subprocess().assert_outcomes(passed=3, failed=3)
    pytester.runpytest_subprocess("--subgroup-size=1,8").assert_outcomes(passed=2)
    pytester.runpytest_subprocess("--subgroup-size=3").stderr.fnmatch_lines(["*powers of two*"])


def test_scripts_pass_fail_and_skip(pytester):
    pytester.makefile(".amber", size=SCRIPT.replace("RACE", "0"), draws="#!amber\nSHADER vertex v PASSTHROUGH\n")
    pytester.runpytest_subprocess().assert_outcomes(passed=1, skipped=1)
    outcome = pytester.runpytest_subprocess("size.amber", "--subgroup-size=8,32")
    outcome.assert_outcomes(passed=1, failed=1)
    outcome.stdout.fnmatch_lines(["*EXPECT size IDX 0 EQ 32*"])


def test_scripts_can_be_checked(pytester):
    pytester.makefile(".amber", racy=SCRIPT.replace("gl_SubgroupSize + RACE", "32 * min(size + 1, 1)"))
    pytester.runpytest_subprocess().assert_outcomes(passed=1)
    pytester.runpytest_subprocess("--lanecraft-check").stdout.fnmatch_lines(["*data-race*", "*1 failed*"])
