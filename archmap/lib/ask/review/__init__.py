"""What a change did to the design. Where the code leaves a doubt, nothing is called broken or removed."""
