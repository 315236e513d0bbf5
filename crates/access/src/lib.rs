//! Authentication, rate limits and error replies for every HTTP route.
