from mmi_tf import backend

backend.start()
