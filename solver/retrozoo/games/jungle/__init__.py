"""Jungle (Dou Shou Qi): its rules, materials, index and packed positions."""
