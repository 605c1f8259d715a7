from uno_env._support.faults import is_installed


def test_a_users_folder_may_be_named_after_packages():
    assert is_installed("/opt/lib/site-packages/bot.py")
    assert not is_installed("/opt/my-packages/bot.py")
