"""What people decided: rulings, marks and signatures, and finding them again."""
