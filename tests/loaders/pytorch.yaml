reference: true
resumes_on_ranks: true
