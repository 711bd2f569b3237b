"""Scoring students' code, which runs in a process that holds no solution and gives no marks.

`outcome` grades one student, by `scoring`. `student_process` starts the `worker` in the `sandbox`.
"""
