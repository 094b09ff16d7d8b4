tools: {opt: ../Inputs/wrong-opt}
