"""Jungle (Dou Shou Qi): its rules, its index and its solver."""
