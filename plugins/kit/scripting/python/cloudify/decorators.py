def operation(func=None, **_marks):
    return func if func else operation


workflow = operation
