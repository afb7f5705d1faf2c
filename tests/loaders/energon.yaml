resumes_on_ranks: true  # its ranks exchange samples
