"""The routes, what they take and give, and their OpenAPI document."""
